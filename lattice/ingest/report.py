"""What an import did, and the audit log that remembers it."""

from msgspec import Struct

from lattice.ingest.job import FileOutcome, printable_path
from lattice.ingest.unread_types import UnreadType, describe_unread
from lattice.store.repository import Repository
from lattice.system.rotating_log import RotatingLog


class ImportProblem(Struct, frozen=True):
    """An error or a warning about a file, or about one line of it."""

    path: str
    line: int | None
    reason: str


class SearchedFolder(Struct, frozen=True):
    """A place where `add --all` looked. `agent` is None for a configured root."""

    agent: str | None
    path: str
    exists: bool


class PassedOver(Struct, frozen=True):
    """A file that was left out, wholly or in part, and why."""

    path: str
    reason: str


class AddReport(Struct, kw_only=True):
    """What an import did.

    `files` counts the logs looked at, `unchanged` those among them that were not even opened.

    `conversations` counts those added or changed, and `skipped` the new records that hold no
    conversation. `failed` lists the files that could not be imported at all. `kept_out` counts the
    private and ignored logs; `passed_over` names them, other projects' logs and the other files.
    """

    snapshot: str | None = None
    files: int = 0
    conversations: int = 0
    events_added: int = 0
    skipped: int = 0
    redactions: int = 0
    errors: list[ImportProblem] = []
    warnings: list[ImportProblem] = []
    failed: list[str] = []
    unchanged: int = 0
    other_files: int = 0
    other_projects: int = 0
    observations: int = 0
    searched: list[SearchedFolder] = []
    dry_run: bool = False
    kept_out: int = 0
    passed_over: list[PassedOver] = []
    renewed: int = 0
    """How many stored conversations were read again, because this release reads them better."""
    unread: list[UnreadType] = []
    """The new records that hold text and gave no event, by type. Known bookkeeping is left out."""

    def unread_warning(self) -> str | None:
        """Returns a sentence about `unread`, or None if it is empty."""
        return describe_unread(self.unread) if self.unread else None

    def pass_over(self, path: str, outcome: FileOutcome) -> None:
        """Counts a file that was left out.

        A sidecar has no reason and is not listed, since it is stored with its log.
        """
        if outcome.kind == "other file":
            self.other_files += 1
        elif outcome.kind == "other project":
            self.other_projects += 1
        elif outcome.kind == "kept out":
            self.kept_out += 1
        if outcome.reason:
            self.passed_over.append(PassedOver(printable_path(path) or "-", outcome.reason))


class AuditEntry(Struct, frozen=True, kw_only=True):
    """One import. Of a flood of errors or warnings only the first are kept; the counts are whole."""

    time: str
    snapshot: str | None
    files: int
    conversations: int
    events_added: int
    skipped: int
    redactions: int
    error_count: int
    errors: list[ImportProblem]
    warnings: list[ImportProblem]


_AUDITED_PROBLEMS = 1000


def audit_log(repository: Repository) -> RotatingLog[AuditEntry]:
    """Returns the store's log of imports."""
    return RotatingLog(repository.path / "audit.jsonl", AuditEntry, 1024 * 1024)


def audit_entry(report: AddReport, time: str) -> AuditEntry:
    """Returns what the audit log keeps of a report."""
    return AuditEntry(
        time=time,
        snapshot=report.snapshot,
        files=report.files,
        conversations=report.conversations,
        events_added=report.events_added,
        skipped=report.skipped,
        redactions=report.redactions,
        error_count=len(report.errors),
        errors=report.errors[:_AUDITED_PROBLEMS],
        warnings=report.warnings[:_AUDITED_PROBLEMS],
    )
