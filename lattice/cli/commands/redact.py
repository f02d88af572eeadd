"""`lattice redact`: removes secrets from all history."""

import sys

import click

from lattice.api import RedactedPlace, RedactReport
from lattice.cli import output, render
from lattice.cli.consent import confirm, consent_options, require_terminal
from lattice.cli.context import common_options, exit_with, open_store
from lattice.cli.notices import announce_format
from lattice.errors import InvalidArgument

_SECRET_ADVICE = (
    "Rotate the secret. The agent's own log still has it, a git host may keep old objects,",
    "and a reader of this store can test guesses against what is left.",
)


@click.command("redact")
@click.argument("misplaced", metavar="", nargs=-1)
@click.option("--rescan", is_flag=True, help="Read no secret; remove whatever today's rules find.")
@click.option("--record", metavar="NAME", help="Read no secret; blank this one message or tool result.")
@consent_options
@common_options
def command(
    misplaced: tuple[str, ...], rescan: bool, record: str | None, dry_run: bool, yes: bool, as_json: bool
) -> None:
    """Remove secrets, or one message, from all history and later imports.

    Secrets of 8 bytes or more are read from standard input, one on each line, or one from a hidden
    prompt. A secret of several lines, such as a private key, is found too. The status is 1 if a secret
    is nowhere, and --dry-run shows where it is. Conversations, tags, snapshot ids and citations
    survive. Other machines follow on `pull --prune`.

    \b
    Example:
      echo 'correct horse battery' | lattice redact --dry-run || echo 'It is not in the store.'
      lattice redact --rescan --dry-run
    """
    if rescan and record is not None:
        raise InvalidArgument("--rescan and --record do not go together.", "Run them one after the other.")
    if misplaced:  # Click's own refusal would print it.
        raise InvalidArgument(
            "The secret cannot be an argument: your shell's history would keep it.",
            "Pipe it to standard input, or type it at the prompt.",
        )
    store = open_store()
    must_ask = not dry_run and not yes
    if must_ask:
        require_terminal("redact")
    secret = None if rescan or record is not None else _read_secret()
    if must_ask:
        for line in _lines(store.redact(secret, rescan=rescan, record=record, dry_run=True)):
            output.note(line)
        confirm("Go ahead, for good?")
    report = store.redact(secret, rescan=rescan, record=record, dry_run=dry_run)
    if as_json:
        output.emit(report)
    else:
        output.say(*_lines(report))
        if not dry_run and _counts(report):
            if store.remotes():
                output.say("Run `lattice push`, and then `lattice pull --prune` on your other machines.")
            if record is None:
                output.say(*(output.paint(line, dim=True) for line in _SECRET_ADVICE))
    if report.missing:
        output.warn(_missing(report))
    if report.format_raised:
        announce_format(dry_run=dry_run)
    exit_with(1 if report.missing else 0)


def _read_secret() -> bytes | str:
    """Reads the secret from a hidden prompt, or the secrets from standard input.

    It drops the white space that pasting and `echo` add, since the stored text may lack it.
    """
    if sys.stdin.isatty():
        typed: str = click.prompt("Secret", hide_input=True, err=True)
        return typed.strip()
    return sys.stdin.buffer.read().rstrip()


def _counts(report: RedactReport) -> str:
    """Says how many records, artifacts and other texts are affected. Empty if none is."""
    counts = {"record": report.records, "artifact": report.artifacts, "other text": report.labels}
    return ", ".join(render.amounts(counts))


def _lines(report: RedactReport) -> list[str]:
    """Returns the totals, and for a dry run each place where the secret is."""
    if not (counts := _counts(report)):
        return ["Found nothing to clean in this store."]
    if report.dry_run:
        return [*map(_place, report.places), f"Would clean {counts}."]
    return [f"Cleaned {counts}."]


def _place(place: RedactedPlace) -> str:
    """Names a record or an artifact that holds the secret."""
    if place.conversation is None:
        return f"artifact {output.short(place.id)}"
    source = render.path(place.path) if place.path else "standard input"
    if place.line:
        source += f":{place.line}"
    elif place.pointer:
        source += f"#{output.inline(place.pointer)}"
    return f"record   {output.short(place.id)} of {output.short(place.conversation)}, from {source}"


def _missing(report: RedactReport) -> str:
    """Returns the warning that some of the given secrets are nowhere in the store."""
    lines = ("line " if len(report.missing) == 1 else "lines ") + ", ".join(map(str, report.missing))
    kept_out = "" if report.dry_run else " It will be kept out of what is added later."
    return f"The text on {lines} of the input is nowhere in this store. Check its spelling.{kept_out}"
