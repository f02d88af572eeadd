"""Accounts for each file of an import in the report: what went in, and why the rest did not."""

from collections import Counter

from lattice.ingest.job import AddOptions, FileOutcome, FileResult, SourceFile, printable_path
from lattice.ingest.merging import MergeResult
from lattice.ingest.report import AddReport, ImportProblem, PassedOver
from lattice.ingest.selection import RefusedPath
from lattice.ingest.unread_types import listed
from lattice.redaction import Redactor
from lattice.sources.model import ReadProblem, Skipped
from objects_format.grow_only_sets import Removals

_REMOVED = "holds a conversation that was forgotten or has expired"
_NO_MESSAGE = "the log holds no message"


class Accounts:
    """Fills in `report`, and lists in `outcomes` the files that need not be read again until they change."""

    def __init__(self, report: AddReport, options: AddOptions, removals: Removals) -> None:
        self.report = report
        self.outcomes: dict[SourceFile, FileOutcome] = {}
        self._options = options
        self._redactor = Redactor(secrets=removals.secrets)
        self._changed_conversations: set[str] = set()
        self._unread: Counter[tuple[str, str]] = Counter()

    def record(self, result: FileResult, merged: MergeResult) -> None:
        """Accounts for a file that was read and merged."""
        report, path = self.report, result.file.path
        self._changed_conversations |= merged.changed_conversations
        report.conversations = len(self._changed_conversations)
        report.renewed += merged.renewed
        for version in merged.new_versions:
            report.events_added += version.new_events
            report.skipped += version.new_records_without_events
            report.redactions += version.redactions
            if version.unread:
                self._unread.update({(version.node.agent, kind): n for kind, n in version.unread.items()})
                report.unread = listed(self._unread)
        if result.imported:
            report.files += 1
        report.failed += [printable_path(path) for _ in merged.damage]
        problems = [*merged.warnings, *result.problems, *merged.damage]
        for problem in problems:
            self.record_problem(path, problem)
        has_errors = any(not problem.warning for problem in problems)
        outcome = self._record_outcome(result, has_errors)
        if outcome and not has_errors:
            self.outcomes[result.file] = outcome

    def record_refusal(self, refused: RefusedPath) -> None:
        """Accounts for a path that could not be opened."""
        self.record_problem(refused.path, refused.problem)
        self.report.failed.append(printable_path(refused.path))

    def record_problem(self, path: str, problem: ReadProblem) -> None:
        """Adds an error or a warning. It is redacted, since the audit log keeps it."""
        redact = self._redactor.clean_text
        entry = ImportProblem(redact(printable_path(path)) or "-", problem.line, redact(problem.reason))
        if problem.warning:
            self.report.warnings.append(entry)
        else:
            self.report.errors.append(entry)

    def _record_outcome(self, result: FileResult, has_errors: bool) -> FileOutcome | None:
        """Reports why a file gave nothing, and returns the outcome that the stat cache may remember."""
        file = result.file
        if result.left_out:
            self.report.pass_over(file.path, result.left_out)
            if file.named and not self._options.automatic:
                warning = ReadProblem(f"{result.left_out.reason}, and is passed over", warning=True)
                self.record_problem(file.path, warning)
            return result.left_out
        if result.removed:
            self.report.passed_over.append(PassedOver(printable_path(file.path) or "-", _REMOVED))
            return None
        if any(imported.has_events for imported in result.imported):
            return FileOutcome("imported", agent=result.imported[0].node.agent)

        # A file that the user named and that gives nothing has failed. One found in a folder has not.
        is_sidecar = result.skipped is not None and result.skipped.companion
        is_failure = file.named and not is_sidecar
        if is_failure or (has_errors and not result.imported):
            self.report.failed.append(printable_path(file.path) or "-")
        if result.skipped:
            return self._record_skipped(file, result.skipped, is_failure)
        if not has_errors:
            self.record_problem(file.path, ReadProblem(_NO_MESSAGE, warning=not is_failure))
        return FileOutcome("other file", _NO_MESSAGE)

    def _record_skipped(self, file: SourceFile, skipped: Skipped, is_failure: bool) -> FileOutcome:
        """Accounts for a file that no adapter read."""
        outcome = FileOutcome("other file", "" if skipped.companion else skipped.reason)
        if not is_failure:
            self.report.pass_over(file.path, outcome)
        if file.named or skipped.is_log:
            self.record_problem(file.path, ReadProblem(skipped.reason, warning=not is_failure))
        return outcome
