"""Asking before something is erased."""

import sys

import click

from lattice.cli.context import F
from lattice.errors import InvalidArgument


def consent_options(function: F) -> F:
    """Adds `--dry-run` and `--yes` to a command that cannot be undone."""
    dry_run = click.option(
        "--dry-run", is_flag=True, help="Report what would be removed, and remove nothing."
    )
    yes = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
    return dry_run(yes(function))


def can_ask() -> bool:
    """Tells whether there is a terminal to ask a question on."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def require_terminal(command: str) -> None:
    """Refuses to go on if there is no terminal to ask for consent on."""
    if not can_ask():
        raise InvalidArgument(
            f"`lattice {command}` cannot be undone, and there is no terminal to ask on.",
            "Add --yes to go ahead, or --dry-run to see what it would remove.",
        )


def confirm(question: str) -> None:
    """Asks a yes-or-no question, and ends the command unless the answer is yes."""
    if not click.confirm(question, err=True):
        raise InvalidArgument("Nothing was removed.")
