from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.output import paint, safe, short
from lattice.errors import InvalidArgument

if TYPE_CHECKING:
    from lattice.history.tags import TagInfo


@click.command("tag")
@click.argument("name", required=False)
@click.argument("snapshot", required=False)
@click.option("-d", "--delete", is_flag=True, help="Delete the tag, on every machine that pulls this.")
@common_options
def command(name: str | None, snapshot: str | None, delete: bool, as_json: bool) -> None:
    """List tags, or name a snapshot and protect it from retention.

    Without SNAPSHOT it tags the present, committing pending tool results first.

    \b
    Example:
      lattice tag before-migration
    """
    if delete and (name is None or snapshot is not None):
        raise InvalidArgument("--delete takes a tag's name and nothing else.")
    store = open_store()
    if name is None:
        tags = store.tags()
        width = max((len(tag.name) for tag in tags), default=0)
        return output.emit({"tags": tags}) if as_json else output.page(_row(tag, width) for tag in tags)
    tag = store.untag(name) if delete else store.tag(name, snapshot)
    if as_json:
        return output.emit(tag)
    target = paint(short(safe(tag.snapshot)), "yellow")
    return output.say(
        f"Deleted the tag {safe(name)}, which named {target}." if delete else f"Tagged {target} as {name}."
    )


def _row(tag: TagInfo, width: int) -> str:
    subject = "(no longer in history)" if tag.message is None else safe(tag.message.partition("\n")[0])
    name, target = paint(safe(tag.name).ljust(width), "green"), paint(short(safe(tag.snapshot)), "yellow")
    return f"{name}  {target}  {paint(render.when(tag.time), dim=True)}  {subject}"
