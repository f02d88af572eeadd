"""Stage 8 of an import: commits the draft with the pending tool results, and writes the audit log."""

from contextlib import suppress

from lattice.commit.stale import renew
from lattice.commit.transaction import Transaction
from lattice.ingest.accounting import Accounts
from lattice.ingest.job import AddOptions
from lattice.ingest.report import AddReport, audit_entry, audit_log
from lattice.sources.model import ReadProblem
from lattice.system import clock
from lattice.text.formatting import plural

_RENEWED_BY_A_HOOK = 8 * 1024 * 1024
"""How many bytes of stored logs a hook reads again. An agent waits for it, so it leaves the rest."""


def publish(change: Transaction, options: AddOptions, accounts: Accounts) -> None:
    """Makes a snapshot if anything changed, and completes the report."""
    report = accounts.report
    report.renewed += renew(
        change.repository, change.draft, _RENEWED_BY_A_HOOK if options.automatic else None
    )
    change.fold_pending()
    report.observations = len(change.folded)
    for damaged in change.set_aside:
        warning = ReadProblem(f"{damaged.reason}, and was set aside", warning=True)
        accounts.record_problem(str(damaged.path), warning)
    commit = change.commit(options.message or _default_message(report), automatic=options.automatic)
    if commit is None and options.force:
        change.pack.finish()  # The pack may hold sound copies of damaged objects.
    report.snapshot = commit.snapshot.id if commit else None
    if commit or report.errors or report.warnings:
        with suppress(OSError):  # The import itself is done and durable.
            audit_log(change.repository).append(audit_entry(report, clock.iso(clock.now())))


def _default_message(report: AddReport) -> str:
    """Returns a commit message of counts only, since a title in it would outlive `forget`."""
    parts = []
    if report.conversations:
        parts.append(
            f"{plural(report.events_added, 'event')} in {plural(report.conversations, 'conversation')}"
        )
    if report.observations:
        parts.append(plural(report.observations, "tool result"))
    if report.renewed and not parts:
        return f"Read {plural(report.renewed, 'stored conversation')} again"
    return "Add " + " and ".join(parts)
