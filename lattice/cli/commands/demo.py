"""`lattice demo`: searches a built-in history."""

import click

from lattice.cli import output
from lattice.cli.context import common_options, exit_with

DEFAULT_QUESTION = "What is the current meeting room for team-3?"


@click.command("demo")
@click.argument("words", metavar="[QUESTION]", nargs=-1)
@common_options
def command(words: tuple[str, ...], as_json: bool) -> None:
    """Search a built-in history, with no store of your own.

    It holds eight weeks of conversations of team-1 to team-10: their rooms, services, releases,
    decisions and failed builds. With no evidence the exit status is 1.

    \b
    Example:
      lattice demo "What is the current meeting room for team-3?"
    """
    from lattice.cli.bundles import print_bundle
    from lattice.evaluation.comparison.demo import demo

    bundle = demo(" ".join(words) or DEFAULT_QUESTION)
    if as_json:
        output.emit(bundle)
    else:
        print_bundle(bundle, hints=False)
        output.note("That store was temporary. For your own, run `lattice init` and `lattice add --all`.")
    exit_with(0 if bundle.results else 1)
