"""`lattice log`: lists snapshots."""

import click

from lattice.api import SnapshotInfo
from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.output import paint, safe


@click.command("log")
@click.argument("conversation", required=False)
@click.option("-n", "--limit", type=int, metavar="N", help="Only the newest N.")
@click.option("--oneline", is_flag=True, help="One line for each snapshot.")
@click.option("--stat", is_flag=True, help="Count what each snapshot changed.")
@common_options
def command(conversation: str | None, limit: int | None, oneline: bool, stat: bool, as_json: bool) -> None:
    """List snapshots, newest first, or those that changed one conversation.

    \b
    Example:
      lattice log --oneline -n 10
    """
    snapshots = open_store().log(conversation, limit=limit, stat=stat)
    if as_json:
        output.emit({"snapshots": snapshots})
    elif oneline:
        output.page(map(_one_line, snapshots))
    else:
        output.page(line for info in snapshots for line in render.snapshot(info))


def _one_line(info: SnapshotInfo) -> str:
    subject = safe(info.message.partition("\n")[0])
    origin = paint(f"{render.local_time(info.time)} {safe(info.host)}", dim=True)
    counts = paint(f" ({render.stat(info.stat)})", dim=True) if info.stat else ""
    return f"{render.identifier(info.id)}{render.tags(info)} {origin}  {subject}{counts}"
