"""`lattice tag`: lists, creates or deletes tags."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.output import paint, safe
from lattice.errors import InvalidArgument

if TYPE_CHECKING:
    from lattice.api import TagInfo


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
        _list_tags(store.tags(), as_json)
        return
    tag = store.untag(name) if delete else store.tag(name, snapshot)
    target = render.identifier(safe(tag.snapshot))
    if as_json:
        output.emit(tag)
    elif delete:
        output.say(f"Deleted the tag {safe(name)}, which named {target}.")
    else:
        output.say(f"Tagged {target} as {name}.")


def _list_tags(tags: list[TagInfo], as_json: bool) -> None:
    if as_json:
        output.emit({"tags": tags})
    else:
        width = max((len(tag.name) for tag in tags), default=0)
        output.page(_row(tag, width) for tag in tags)


def _row(tag: TagInfo, width: int) -> str:
    """Formats a tag's name, padded to `width`, with its snapshot's id, time and subject."""
    subject = "(no longer in history)" if tag.message is None else safe(tag.message.partition("\n")[0])
    name = paint(safe(tag.name).ljust(width), "green")
    target = render.identifier(safe(tag.snapshot))
    return f"{name}  {target}  {paint(render.local_time(tag.time), dim=True)}  {subject}"
