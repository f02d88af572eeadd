"""Imports a session's logs without making the agent wait for another writer."""

from collections.abc import Sequence
from pathlib import Path

from lattice.errors import StoreBusy
from lattice.hosts.hooks.event import Event


def import_logs(event: Event, logs: Sequence[Path], *, expected: bool) -> None:
    """Unless a log is `expected`, none is no fault: a session may end before anything was said."""
    present = [log for log in logs if log.is_file()]
    if expected and logs and not present:
        event.warn(f"The log {logs[0]} is not there.")
    with event.open_store() as store:
        for log in present:
            store.add_later(log)  # First, so that it is not forgotten if the host kills this process.
        try:
            report = store.add(*present, automatic=True)
        except StoreBusy:
            return event.warn("The store was busy. The next turn, or `lattice commit`, imports the log.")
    failures = [error for error in report.errors if error.path in report.failed]
    if expected and failures:
        event.warn(f"The log {failures[0].path} was not imported: {failures[0].reason}.")
    return None
