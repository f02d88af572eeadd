"""`lattice gc`: applies retention and frees the space."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

from lattice.api import Expiry, GcReport
from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.text.formatting import plural, size

_LABEL_WIDTH = 48


@click.command("gc")
@click.option("--dry-run", is_flag=True, help="Print the plan, with a reason for each item, and stop.")
@click.option("--artifact-days", type=int, metavar="N", help="Expire tool results older than N days.")
@click.option("--artifact-quota-bytes", type=int, metavar="N", help="Expire the oldest beyond N bytes.")
@click.option("--conversation-days", type=int, metavar="N", help="Expire conversations idle for N days.")
@click.option("--keep-last", type=int, metavar="N", help="Keep the last N snapshots.")
@click.option("--keep-daily", type=int, metavar="N", help="Keep the last snapshot of each of N days.")
@click.option("--keep-weekly", type=int, metavar="N", help="Keep the last snapshot of each of N weeks.")
@click.option("--keep-monthly", type=int, metavar="N", help="Keep the last snapshot of each of N months.")
@click.option("--keep-within", metavar="DURATION", help="Keep snapshots this near the newest: 36h, 7d, 1y6m.")
@common_options
def command(as_json: bool, **options: Any) -> None:
    """Apply retention, repack, and free the space.

    By default tool results expire after 30 days or beyond 512 MiB, conversations never do, and only
    the snapshots that hooks made are thinned. Tags, live leases and receipts in logs protect.
    Each option overrides the setting of the same name under [retention].

    \b
    Example:
      lattice gc --keep-last 10 --keep-daily 7 --dry-run
    """
    report = open_store().gc(**options)
    if not report.quota_satisfied:
        held = size(report.pinned_bytes)
        quota = size(report.quota_bytes)
        output.warn(f"tags, leases and receipts hold {held} of tool results, more than the quota of {quota}")
    if report.git_refs:
        output.warn(f"refs made with plain git keep what they lead to: {', '.join(report.git_refs)}")
    if as_json:
        output.emit(report)
    elif report.dry_run:
        output.page([*map(_plan_line, report.plan), *_summary(report)])
    else:
        output.say(*_summary(report))


def _plan_line(item: Expiry) -> str:
    """Formats one expired item, with the reason why it expires."""
    name = item.id if item.kind == "observation" else output.short(item.id)
    label = output.safe(" ".join(item.label.split())[:_LABEL_WIDTH])
    reason = output.paint(f"({item.reason})", dim=True)
    return f"{item.kind:12} {output.paint(name, 'yellow')} {render.local_date(item.time)} {label} {reason}"


def _summary(report: GcReport) -> Iterator[str]:
    """Yields what was removed, and how much of the quota the tool results use."""
    count_by_kind = Counter(item.kind for item in report.plan)
    removed = ", ".join(plural(count, kind) for kind, count in count_by_kind.items()) or "nothing"
    if report.dry_run:
        yield f"Would remove {removed}, and free about {size(report.bytes_freed)}."
    else:
        yield f"Removed {removed}, and freed {size(report.bytes_freed)}."
    if report.artifact_bytes:
        usage = f"Tool results: {size(report.artifact_bytes)} of {size(report.quota_bytes)}"
        if report.pinned_bytes:
            usage += f", {size(report.pinned_bytes)} held by tags, leases and receipts"
        yield output.paint(usage, dim=True)
