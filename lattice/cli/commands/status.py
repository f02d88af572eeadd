"""`lattice status`: shows the state of the store."""

from collections.abc import Iterator

import click

from lattice.api import Counters, OnlyHere, RemoteState, Status
from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.output import paint, safe
from lattice.text.formatting import plural, size


@click.command("status")
@common_options
def command(as_json: bool) -> None:
    """Show what the store holds, its quota, its remotes and any warnings.

    \b
    Example:
      lattice status
    """
    status = open_store().status()
    if as_json:
        output.emit(status)
    else:
        output.say(*(render.labelled(label, text) for label, text in _rows(status)))


def _rows(status: Status) -> Iterator[tuple[str, str]]:
    """Yields a label and a text for each row of the status."""
    storage = status.storage
    head = status.head
    yield "Store", render.path(status.store)
    if head:
        yield "Snapshot", f"{render.identifier(head.id)}{render.tags(head)} {render.local_time(head.time)}"
    else:
        yield "Snapshot", "none yet"
    yield "Holds", f"{plural(status.events, 'event')} in {plural(status.conversations, 'conversation')}"
    quota = f"{size(storage.artifact_bytes)} of the {size(storage.quota_bytes)} quota"
    yield "Vault", f"{plural(status.artifacts, 'artifact')}, {quota}, {plural(status.leases, 'live lease')}"
    yield "On disk", f"{size(storage.object_bytes)}, and {size(storage.cache_bytes)} of cache"
    if status.pending or status.pending_imports:
        waiting = f"{plural(status.pending, 'tool result')} and {plural(status.pending_imports, 'log')}"
        yield "Pending", f"{waiting}, for the next `lattice add` or `commit`"
    if status.set_aside:
        yield "Set aside", f"{plural(status.set_aside, 'damaged file')}; see `lattice repair`"
    yield "Only here", _only_here(status.only_here, has_remote=bool(status.remotes))
    yield from _savings(status.counters)
    for remote in status.remotes:
        yield "Remote", _remote(remote)
    for warning in status.warnings:
        yield "Warning", paint(f"{render.local_time(warning.time)} {safe(warning.message)}", "yellow")


def _only_here(alone: OnlyHere, *, has_remote: bool) -> str:
    """Says what would be gone for good if the store's folder were deleted."""
    parts = []
    if alone.conversations:
        conversations = plural(alone.conversations, "conversation")
        parts.append(f"{conversations} whose logs are gone ({size(alone.conversation_bytes)})")
    if alone.artifacts:
        parts.append(f"{plural(alone.artifacts, 'tool result')} ({size(alone.artifact_bytes)})")
    if not parts:
        return "nothing"
    backup = "lattice push" if has_remote else "lattice remote add"
    return f"{' and '.join(parts)}; back up with `{backup}`"


def _savings(counters: Counters) -> Iterator[tuple[str, str]]:
    """Yields the rows that say how much context receipts and `reduce` have saved."""
    if counters.archived or counters.failures:
        shown = f"the model saw {size(counters.bytes_shown)} of {size(counters.bytes_in)}"
        failed = f"; {plural(counters.failures, 'failure')}" if counters.failures else ""
        yield "Receipts", f"{counters.replaced:,} for {plural(counters.archived, 'result')}; {shown}{failed}"
    if counters.reductions:
        saved = plural(counters.tokens_saved, "token")
        yield "Reduced", f"{plural(counters.reductions, 'time')}, saving {saved}"


def _remote(remote: RemoteState) -> str:
    """Says what is still to be pushed to a remote, and when it was last synced."""
    unpushed = []
    if remote.ahead:
        unpushed.append(plural(remote.ahead, "snapshot"))
    if remote.tags_unpushed:
        unpushed.append("tags")
    if remote.removals_unpushed:
        unpushed.append("removals")
    state = f"ahead by {' and '.join(unpushed)}" if unpushed else "nothing to push"
    synced = f"last synced {render.local_time(remote.last_sync)}" if remote.last_sync else "never synced"
    return f"{safe(remote.name)}: {state}; {synced}"
