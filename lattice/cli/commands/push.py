"""`lattice push`: sends snapshots to a remote."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.output import safe
from lattice.text.formatting import plural, size

if TYPE_CHECKING:
    from lattice.api import PushReport


@click.command("push")
@click.argument("remote", default="origin")
@common_options
def command(remote: str, as_json: bool) -> None:
    """Send snapshots, tags and removals to a remote.

    REMOTE is origin by default. Pending tool results are committed first. If the remote has changes
    that this store has not merged, nothing is sent and the exit status is 1: pull, then push again.

    \b
    Example:
      lattice push
    """
    report = open_store().push(remote)
    if as_json:
        output.emit(report)
    else:
        output.say(*describe(report))


def describe(report: PushReport) -> list[str]:
    """Returns lines that say what the push sent."""
    if not report.changed:
        return [
            f"{safe(report.remote)} is up to date." if report.snapshot else "There is nothing to push yet."
        ]
    what = plural(report.snapshots_sent, "snapshot") if report.snapshots_sent else "tags and removals"
    tip = f", now at {render.identifier(report.snapshot)}" if report.snapshot else ""
    lines = [f"Pushed {what} ({size(report.bytes)}) to {safe(report.remote)}{tip}."]
    if report.rewritten:
        lines.append(
            "Its history was replaced. What was removed stays on its disk until git prunes it there."
        )
    return lines
