"""`lattice pull`: fetches a remote's snapshots and merges them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.notices import announce_format
from lattice.cli.output import safe
from lattice.text.formatting import plural, size

if TYPE_CHECKING:
    from lattice.api import PullReport


@click.command("pull")
@click.argument("remote", default="origin")
@click.option("--prune", is_flag=True, help="Let removals made elsewhere take things from this store.")
@common_options
def command(remote: str, prune: bool, as_json: bool) -> None:
    """Fetch a remote's snapshots and merge them.

    REMOTE is origin by default. There are no conflicts: the store ends with what both sides had. If
    a removal made elsewhere would erase something here or take a conversation, the pull lists it and
    exits with 1, unless --prune is given. Tool results and snapshots that this machine's own
    [retention] settings keep are never taken. A pull also repairs damaged or missing objects.

    \b
    Example:
      lattice pull
    """
    report = open_store().pull(remote, prune=prune)
    if report.format_raised:
        announce_format()
    if as_json:
        output.emit(report)
    else:
        output.say(*describe(report))


def describe(report: PullReport) -> Iterator[str]:
    """Yields what the pull repaired, received and changed."""
    remote = safe(report.remote)
    if report.repaired:
        taken = f", with {plural(report.restored, 'object')} from {remote}" if report.restored else ""
        yield f"Repaired the store{taken}."
    if not report.changed:
        if report.remote_is_empty:
            yield f"{remote} is empty: nothing has been pushed to it."
        else:
            yield "Already up to date."
        return
    what = plural(report.snapshots_received, "snapshot") if report.snapshots_received else "tags and removals"
    outcome = ""
    if report.snapshot:
        verb = "merged as" if report.merged else "now at"
        outcome = f", {verb} {render.identifier(report.snapshot)}"
    yield f"Pulled {what} ({size(report.bytes)}) from {remote}{outcome}."
    changes = [
        *render.counted(
            "conversation", added=report.conversations_added, changed=report.conversations_changed
        ),
        *render.counted("artifact", added=report.artifacts_added),
        *render.counted("item", expired=report.expired, erased=report.erased),
    ]
    if changes:
        yield f" {', '.join(changes)}"
