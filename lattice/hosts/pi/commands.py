"""`/context-vault`, the command that the user types in Pi."""

from collections.abc import Callable, Iterator

import msgspec

from lattice.api import Store
from lattice.errors import LatticeError
from lattice.hosts.hooks.event import HookEvent
from lattice.hosts.pi import open_configured
from lattice.system import clock
from lattice.text.formatting import plural, size
from lattice.text.json_values import Fields, text


def run(event: HookEvent) -> Fields:
    """Runs the subcommand that the user typed, and returns its `text` or an `error`."""
    name = (text(event.payload.get("args")) or "").strip() or "status"
    if name not in _COMMANDS:
        return {"error": f"Usage: /context-vault {' | '.join(_COMMANDS)}"}
    try:
        with open_configured(event) as store:
            return {"text": "\n".join(_COMMANDS[name](store))}
    except LatticeError as error:
        return {"error": str(error)}


def _status(store: Store) -> Iterator[str]:
    status = store.status()
    storage = status.storage
    counters = status.counters
    yield f"Store: {status.store}, with {plural(status.conversations, 'conversation')}"
    quota = f"{size(storage.artifact_bytes)} of {size(storage.quota_bytes)}"
    saved = size(counters.bytes_in - counters.bytes_shown)
    yield f"Archived: {plural(status.observations, 'result')}, {quota}"
    yield f"Kept out of the context: {saved}, by {plural(counters.replaced, 'receipt')}"
    for warning in status.warnings:
        yield f"Warning, {clock.local(warning.time)}: {warning.message!r}"


def _status_json(store: Store) -> Iterator[str]:
    yield msgspec.json.encode(store.status()).decode()


def _doctor(store: Store) -> Iterator[str]:
    for check in store.doctor().checks:
        finding = f"{check.name}: {check.detail}"
        yield f"ok    {finding}" if check.ok else f"FAIL  {finding}. {check.fix}"


def _gc(store: Store) -> Iterator[str]:
    report = store.gc()
    yield (
        f"Removed {plural(len(report.artifacts_removed), 'artifact')}, "
        f"{plural(len(report.conversations_removed), 'conversation')} and "
        f"{plural(len(report.snapshots_removed), 'snapshot')}, which freed {size(report.bytes_freed)}."
    )
    if not report.quota_satisfied:
        yield f"Artifacts are still over their quota; {size(report.pinned_bytes)} of them are in use."


_COMMANDS: dict[str, Callable[[Store], Iterator[str]]] = {
    "status": _status,
    "status-json": _status_json,
    "doctor": _doctor,
    "gc": _gc,
}
