import sys

import click

from lattice.cli import output
from lattice.cli.consent import confirm, consent_options, require_terminal
from lattice.cli.context import common_options, open_store
from lattice.errors import InvalidArgument
from lattice.history.removal.redact import RedactReport
from lattice.phrases import plural

_LIMITS = (
    "Rotate the secret. The agent's own log still has it, a git host may keep old objects,",
    "and a reader of this store can test guesses against what is left.",
)


@click.command("redact")
@click.argument("misplaced", metavar="", nargs=-1)
@click.option("--rescan", is_flag=True, help="Read no secret; remove whatever today's rules find.")
@consent_options
@common_options
def command(misplaced: tuple[str, ...], rescan: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Remove a secret from all history, and from later imports.

    The secret, 8 bytes or more, is read from standard input or a hidden prompt. Conversations, tags,
    snapshot ids and citations survive. Other machines follow on `pull --prune`.

    \b
    Example:
      echo 'correct horse battery' | lattice redact --yes
      lattice redact --rescan --dry-run
    """
    if misplaced:  # Click's own refusal would print it.
        raise InvalidArgument(
            "The secret cannot be an argument: your shell's history would keep it.",
            "Pipe it to standard input, or type it at the prompt.",
        )
    store, asks = open_store(), not dry_run and not yes
    if asks:
        require_terminal("redact")
    secret = None if rescan else _read_secret()
    if asks:
        output.note(_summary(store.redact(secret, rescan=rescan, dry_run=True)))
        confirm("Go ahead, for good?")
    report = store.redact(secret, rescan=rescan, dry_run=dry_run)
    if as_json:
        output.emit(report)
        return
    output.say(_summary(report))
    if not dry_run and (secret or _places(report)):
        if store.remotes():
            output.say("Run `lattice push`, and then `lattice pull --prune` on your other machines.")
        output.say(*(output.paint(line, dim=True) for line in _LIMITS))


def _read_secret() -> bytes | str:
    """Without the space and line breaks around it, which pasting and `echo` add and logs may lack."""
    if sys.stdin.isatty():
        typed: str = click.prompt("Secret", hide_input=True, err=True)
        return typed.strip()
    return sys.stdin.buffer.read().strip()


def _places(report: RedactReport) -> str:
    counts = {"record": report.records, "artifact": report.artifacts, "other text": report.labels}
    return ", ".join(plural(count, noun) for noun, count in counts.items() if count)


def _summary(report: RedactReport) -> str:
    if places := _places(report):
        return f"Would clean {places}." if report.dry_run else f"Cleaned {places}."
    return "Found nothing to clean in this store."
