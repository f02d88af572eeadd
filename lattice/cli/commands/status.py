from collections.abc import Iterator

import click

from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.output import paint, safe, short
from lattice.health.only_here import OnlyHere
from lattice.health.status import Status
from lattice.sync.tracking import RemoteState
from lattice.text.formatting import plural, size
from lattice.vault.counters import Counters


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
        output.say(*(f"{paint(f'{label:10}', bold=True)} {text}" for label, text in _rows(status)))


def _rows(status: Status) -> Iterator[tuple[str, str]]:
    storage, head = status.storage, status.head
    yield "Store", render.path(status.store)
    if head:
        yield "Snapshot", f"{paint(short(head.id), 'yellow')}{render.tags(head)} {render.when(head.time)}"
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
    yield from (("Remote", _remote(remote)) for remote in status.remotes)
    for warning in status.warnings:
        yield "Warning", paint(f"{render.when(warning.time)} {safe(warning.message)}", "yellow")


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
    if counters.archived or counters.failures:
        shown = f"the model saw {size(counters.bytes_shown)} of {size(counters.bytes_in)}"
        failed = f"; {plural(counters.failures, 'failure')}" * bool(counters.failures)
        yield "Receipts", f"{counters.replaced:,} for {plural(counters.archived, 'result')}; {shown}{failed}"
    if counters.reductions:
        saved = plural(counters.tokens_saved, "token")
        yield "Reduced", f"{plural(counters.reductions, 'time')}, saving {saved}"


def _remote(remote: RemoteState) -> str:
    unpushed = [plural(remote.ahead, "snapshot")] * bool(remote.ahead)
    unpushed += ["tags"] * remote.tags_unpushed + ["removals"] * remote.removals_unpushed
    state = f"ahead by {' and '.join(unpushed)}" if unpushed else "nothing to push"
    synced = f"last synced {render.when(remote.last_sync)}" if remote.last_sync else "never synced"
    return f"{safe(remote.name)}: {state}; {synced}"
