"""Reads the files that an `add` has chosen, makes one snapshot, and accounts for what did not go in."""

from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from msgspec.structs import replace

from lattice.commit.draft import union
from lattice.commit.transaction import Transaction
from lattice.errors import StoreDamaged
from lattice.ingest.files import FileImporter, import_in_worker
from lattice.ingest.job import (
    AddOptions,
    FileOutcome,
    FileResult,
    Imported,
    ImportScope,
    Job,
    SourceFile,
    damage,
    printable_path,
)
from lattice.ingest.report import AddReport, ImportProblem, PassedOver, audit_entry, audit_log
from lattice.ingest.revisions import needs_rescan, with_sighting
from lattice.redaction import Redactor
from lattice.sources.model import ReadProblem
from lattice.store.contents import StoredConversation
from lattice.store.versions import Version
from lattice.system import clock
from lattice.system.batches import PARALLEL_BYTES, batched
from lattice.text.formatting import plural
from objects_format.ledgers import ERASURE_KINDS

_RESCAN_DUE = ReadProblem("an earlier version holds secrets; run `lattice redact --rescan`", warning=True)
_REMOVED = "holds a conversation that was forgotten or has expired"


class Import:
    """Fills in `report`, and lists in `outcomes` the files that need not be read again."""

    def __init__(
        self, change: Transaction, options: AddOptions, scope: ImportScope, report: AddReport
    ) -> None:
        self.report = report
        self.outcomes: list[tuple[SourceFile, FileOutcome]] = []
        self._change = change
        self._options = options
        self._changed_conversations: set[str] = set()
        removals = change.repository.removals(*ERASURE_KINDS, "expired_versions")
        self._cleaner = Redactor(secrets=removals.secrets)
        self._job = Job(
            objects=change.draft.objects.folder,
            base=change.draft.base.root,
            removals=removals,
            host=clock.hostname(),
            adapter=options.adapter,
            redact=options.redact,
            force=options.force,
            recheck=options.recheck,
            allowed=options.allowed,
            scope=scope,
        )

    def refuse(self, path: str, problem: ReadProblem) -> None:
        self._note(path, problem)
        self.report.failed.append(printable_path(path))

    def read(self, files: list[SourceFile], stream: BinaryIO | None) -> None:
        importer = FileImporter(self._job, self._change.draft.objects, self._change.pack)
        if stream is not None:
            self._take(importer.import_stream(stream))
        total, done = sum(file.size for file in files), 0
        parallel = total > PARALLEL_BYTES and len(files) > 1
        for result in self._import_in_parallel(files) if parallel else map(importer.import_file, files):
            self._take(result)
            done += result.file.size
            self._change.repository.progress("Importing", done, total)

    def _import_in_parallel(self, files: list[SourceFile]) -> Iterator[FileResult]:
        from lattice.system.workers import parallel_map

        prepared = self._options.prepare() if self._options.prepare else None
        job = replace(self._job, embedder=prepared.embedder if prepared else None)
        tasks = ((job, batch) for batch in batched(files, lambda file: file.size))
        for results, spool in parallel_map(import_in_worker, tasks):
            self._change.pack.absorb(spool)
            for result in results:
                if prepared:
                    prepared.keep(result.extracts)
                yield result

    def _take(self, result: FileResult) -> None:
        file, report = result.file, self.report
        for imported in result.imported:
            try:
                self._merge(imported, file.path)
            except StoreDamaged as error:
                result.problems.append(damage(error))
                report.failed.append(printable_path(file.path))
        for problem in result.problems:
            self._note(file.path, problem)
        outcome = self._account_for(result)
        report.files += bool(result.imported)
        if outcome and all(problem.warning for problem in result.problems):
            self.outcomes.append((file, outcome))

    def _account_for(self, result: FileResult) -> FileOutcome | None:
        """Says why a file gave nothing, and returns the outcome that its stamp may stand for."""
        file, unread = result.file, result.unread
        if result.left_out:
            self.report.pass_over(file.path, result.left_out)
            if file.named and not self._options.automatic:
                self._note(
                    file.path, ReadProblem(f"{result.left_out.reason}, and is passed over", warning=True)
                )
            return result.left_out
        if result.removed:
            self.report.passed_over.append(PassedOver(printable_path(file.path) or "-", _REMOVED))
            return None
        if result.has_events:
            return FileOutcome("imported")
        has_errors = any(not problem.warning for problem in result.problems)
        is_fault = file.named and not (unread and unread.companion)
        reason = unread.reason if unread else "the log holds no message"
        outcome = FileOutcome("other file", "" if unread and unread.companion else reason)
        if unread and not is_fault:
            self.report.pass_over(file.path, outcome)
        is_worth_a_word = (file.named or unread.is_log) if unread else not has_errors
        if is_worth_a_word:
            self._note(file.path, ReadProblem(reason, warning=not is_fault))
        if is_fault or (has_errors and not result.imported):
            self.report.failed.append(printable_path(file.path) or "-")
        return outcome

    def _note(self, path: str, problem: ReadProblem) -> None:
        clean = self._cleaner.clean_text
        noted = ImportProblem(clean(printable_path(path)) or "-", problem.line, clean(problem.reason))
        (self.report.warnings if problem.warning else self.report.errors).append(noted)

    def _merge(self, imported: Imported, path: str) -> None:
        draft = self._change.draft
        version = Version(draft.objects, imported.version, imported.tree, imported.index)
        stored = draft.conversation(imported.conversation)
        arrived = StoredConversation(imported.conversation, imported.node, {version.id: version})
        merged = union(stored, arrived)
        if stored and version.id in merged.versions:
            merged = with_sighting(merged, stored, version.id, imported.node.versions[version.id].seen[0])
        if self._options.redact and needs_rescan(merged):
            self._note(path, _RESCAN_DUE)
        if stored and stored.node == merged.node:
            return
        draft.set_conversation(merged)
        self._changed_conversations.add(merged.id)
        self.report.conversations = len(self._changed_conversations)
        if version.id in merged.versions and not (stored and version.id in stored.versions):
            self.report.events_added += imported.events
            self.report.skipped += imported.skipped
            self.report.redactions += imported.redactions

    def commit(self) -> None:
        change, report = self._change, self.report
        change.fold_pending()
        report.observations = len(change.folded)
        for damaged in change.set_aside:
            self._note(str(damaged.path), ReadProblem(f"{damaged.reason}, and was set aside", warning=True))
        commit = change.commit(self._options.message or self._describe(), automatic=self._options.automatic)
        if commit is None and self._options.force:
            change.pack.finish()  # It may hold sound copies of damaged objects.
        report.snapshot = commit.snapshot.id if commit else None
        if commit or report.errors or report.warnings:
            with suppress(OSError):  # The import itself is done and durable.
                audit_log(change.repository).append(audit_entry(report, clock.iso(clock.now())))

    def _describe(self) -> str:
        """Counts only: a title here would outlive `forget`."""
        report = self.report
        parts = [f"{plural(report.events_added, 'event')} in {plural(report.conversations, 'conversation')}"]
        parts = parts if report.conversations else []
        parts += [plural(report.observations, "tool result")] if report.observations else []
        return "Add " + " and ".join(parts)
