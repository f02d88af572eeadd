"""Imports a session's logs, and syncs them, without making the agent wait for a writer or a remote."""

from collections.abc import Sequence
from pathlib import Path

from lattice.errors import StoreBusy
from lattice.hosts.hooks.event import HookEvent
from lattice.system.background import start_in_background


def import_logs(event: HookEvent, logs: Sequence[Path], *, at_exit: bool = False) -> None:
    """Imports the logs that exist, or leaves them pending if the store is busy.

    With `at_exit`, a log without a conversation is no failure: a session may end before anything was said.
    If the event then asks for a sync, that runs in the background and does the importing.
    """
    present = [log for log in logs if log.is_file()]
    with event.open_store() as store:
        for log in present:
            store.add_later(log)  # First, so that it is not forgotten if the host kills this process.
        if at_exit and event.sync:
            start_in_background(store.path, "sync", "--background")
            return
        try:
            report = store.add(*present, automatic=True)
        except StoreBusy:
            event.warn("The store was busy. The next turn, or `lattice commit`, imports the log.")
            return
    failures = [error for error in report.errors if error.path in report.failed]
    if failures and not at_exit:
        event.fail(f"The log {failures[0].path} was not imported: {failures[0].reason}.")


def report_failed_sync(event: HookEvent) -> None:
    """Has the host tell the user if the last sync in the background failed."""
    with event.open_store() as store:
        if failure := store.sync_failure():
            event.notify(failure)
