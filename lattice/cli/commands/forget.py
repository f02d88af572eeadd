"""`lattice forget`: removes conversations or artifacts from all history."""

from collections.abc import Iterator

import click

from lattice.api import ForgetReport, Titled
from lattice.cli import output, render
from lattice.cli.consent import confirm, consent_options, require_terminal
from lattice.cli.context import common_options, open_store
from lattice.cli.notices import announce_format
from lattice.text.formatting import plural


@click.command("forget")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@consent_options
@common_options
def command(names: tuple[str, ...], dry_run: bool, yes: bool, as_json: bool) -> None:
    """Remove conversations or artifacts from all history.

    A conversation takes its subagents and its tool results with it, tagged or not, and the copies of
    its text that lattice handed to other sessions. Adding its log again does not bring it back, unless
    with `add --force`. Other machines follow on `pull --prune`.

    \b
    Example:
      lattice forget --dry-run "$(lattice ls | head -n 1 | cut -d ' ' -f 1)"
    """
    store = open_store()
    if not dry_run and not yes:
        require_terminal("forget")
        for line in _lines(store.forget(*names, dry_run=True)):
            output.note(line)
        confirm("Forget for good?")
    report = store.forget(*names, dry_run=dry_run)
    if report.format_raised:
        announce_format(dry_run=dry_run)
    if as_json:
        output.emit(report)
    elif dry_run or yes:
        output.say(*map(output.safe, _lines(report)))
    else:
        output.say(_summary(report))  # The list was shown with the question.


def _lines(report: ForgetReport) -> Iterator[str]:
    """Yields what is forgotten, the totals, and the forks that keep some of its messages."""
    for conversation in report.conversations:
        yield f"conversation {_id_and_title(conversation)}"
    for artifact in report.artifacts:
        yield f"artifact     {output.short(artifact)}"
    yield _summary(report)
    if report.forks:
        yield "These replay some of its messages, and stay unless you forget them too:"
        yield from (f"  {_id_and_title(fork)}" for fork in report.forks)


def _id_and_title(conversation: Titled) -> str:
    return " ".join([output.short(conversation.id), *conversation.title.split()])


def _summary(report: ForgetReport) -> str:
    counts = {"conversation": len(report.conversations), "artifact": len(report.artifacts)}
    removed = " and ".join(render.amounts(counts))
    if report.copies:
        removed += f", with the copies in {plural(report.copies, 'other place')}"
    return f"Would forget {removed}." if report.dry_run else f"Forgot {removed}."
