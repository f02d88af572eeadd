"""The options by which `ls` and `stats` choose conversations."""

from collections.abc import Mapping

import click

from lattice.cli.context import F

_OPTIONS = (
    click.option("--since", metavar="WHEN", help='From this date or time, or "3 days ago".'),
    click.option("--until", metavar="WHEN", help="Up to and including this date or time."),
    click.option("--project", metavar="DIR", type=click.Path(), help="Only those that ran in DIR or below."),
    click.option("--branch", metavar="NAME", help="Only those that worked on this git branch."),
    click.option("--host", metavar="NAME", help="Only those imported on the machine NAME."),
    click.option("--agent", metavar="NAME", help="Only this agent's: claude, codex, pi..."),
    click.option(
        "--file", metavar="PATH", type=click.Path(), help="Only those that edited a path ending so."
    ),
)


def filter_options(function: F) -> F:
    """Adds an option for each of `SessionFilters`."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def nothing_found(filters: Mapping[str, object]) -> str:
    """Returns the note for an empty answer."""
    if any(value is not None for value in filters.values()):
        return "No conversation passes these filters."
    return "No conversations. Run `lattice add --all` to import your agents' logs."
