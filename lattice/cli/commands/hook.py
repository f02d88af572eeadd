"""`lattice hook`: handles one event from an agent's host."""

import os
import sys

import click

from lattice.cli import output
from lattice.cli.context import common_options, store_path


class _NeverBlocking(click.Command):
    """Turns a usage error into a warning, since to a host exit status 2 means "block the agent"."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            output.warn(f"{error.format_message()} See `lattice hook --help`.")
            ctx.exit(0)


@click.command("hook", cls=_NeverBlocking)
@click.argument("host")
@click.option("--no-receipts", is_flag=True, help="Archive tool results, but never swap one for a receipt.")
@click.option("--sync", is_flag=True, help="When a session ends, run `lattice sync` in the background.")
@common_options
def command(host: str, no_receipts: bool, sync: bool, as_json: bool) -> None:
    """Handle one event from an agent, read as JSON on standard input.

    HOST is claude, codex or pi, and `lattice install` has it call this. The exit status is always 0:
    a failure leaves the agent's result as it was, and both the agent and `lattice status` show a
    warning. Under LATTICE_PRIVATE=1 the session is kept out of the store for good.

    \b
    Example:
      echo '{"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": "3 passed"}' |
        lattice hook codex
    """
    from lattice.hosts.dispatch import answer

    result = answer(host, lambda: sys.stdin.buffer.read(), store_path(), receipts=not no_receipts, sync=sync)
    for warning in result.warnings:
        output.warn(warning)
    if result.reply or as_json:
        _reply(result.reply or b"{}")


def _reply(document: bytes) -> None:
    """Writes the reply to the host, and gives up quietly if stdout has failed."""
    try:
        output.write(document + b"\n")
    except OSError:  # What stays in the buffer would fail again on the way out, with status 2.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
