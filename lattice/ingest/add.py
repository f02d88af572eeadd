"""`add`: the whole of an import, from top to bottom.

    add          1. select files    2. skip the unchanged
    import_file  3. read            (in workers, if there is much to read)
    _store_log   4. redact          5. chunk               6. index
    _import      7. merge           8. publish

Stages 3 to 8 are imported where they are used. Loading them takes longer than all the rest of an `add`
that finds nothing new.
"""

import os
from collections.abc import Sequence
from contextlib import closing, nullcontext, suppress
from typing import TYPE_CHECKING, BinaryIO

from lattice.errors import InvalidArgument, StoreDamaged
from lattice.ingest.job import AddOptions, FileResult, Imported, SourceFile
from lattice.ingest.report import AddReport
from lattice.ingest.selection import Selection, select_files
from lattice.ingest.stat_cache import StatCache, skip_unchanged
from lattice.sources.registry import AGENTS
from lattice.store.repository import Repository

if TYPE_CHECKING:
    from lattice.cache.feed import ImportFeed
    from lattice.commit.draft import Draft
    from lattice.ingest.context import AdmittedLog, ImportContext

_RENEWING = "renewing"
"""A file in `cache/` that says that a hook has left stale indexes for the next import to derive."""


def add(
    repository: Repository,
    paths: Sequence[str | os.PathLike[str]],
    stream: BinaryIO | None,
    options: AddOptions,
) -> AddReport:
    """Imports the logs at `paths` and in `stream`, and all that is pending, as one snapshot.

    The caller must hold the writer's lock.
    """
    if options.adapter and options.adapter not in AGENTS:
        raise InvalidArgument(
            f"There is no adapter {options.adapter!r}.", f"Choose from {', '.join(AGENTS)}."
        )
    selection = select_files(repository, paths, options)
    report = AddReport(dry_run=options.dry_run, searched=selection.searched)
    with closing(StatCache(repository, selection.scope)) as stat_cache:
        selection = skip_unchanged(selection, stat_cache, options, report)
        has_input = selection.files or selection.refused or stream is not None
        may_be_stale = not stat_cache.matches_head or (repository.cache_folder / _RENEWING).exists()
        if has_input or repository.pending.observation_ids() or may_be_stale:
            _import(repository, selection, stream, options, stat_cache, report)
    if not options.dry_run:
        for request in selection.deferred_requests:
            request.unlink(missing_ok=True)
    return report


def _import(
    repository: Repository,
    selection: Selection,
    stream: BinaryIO | None,
    options: AddOptions,
    stat_cache: StatCache,
    report: AddReport,
) -> None:
    """Imports each file, merges its conversations into a draft, and publishes the draft."""
    from lattice.commit.transaction import transaction
    from lattice.ingest import accounting, context, merging, parallel, publishing, reading

    feeding = options.feed_cache() if parallel.needs_workers(selection.files) else nullcontext()
    with feeding as cache, transaction(repository) as change:
        job = context.job_for(change, options, selection.scope, cache.embedder if cache else None)
        importing = context.ImportContext(job, change.draft.objects, change.pack)
        accounts = accounting.Accounts(report, options, job.removals)
        for refused in selection.refused:
            accounts.record_refusal(refused)
        if stream is not None:
            result = reading.read_stream(importing, stream, _store_log)
            accounts.record(result, merging.merge(change.draft, result, check_rules=options.redact))
        for result in parallel.map_files(import_file, importing, selection.files, repository):
            accounts.record(result, merging.merge(change.draft, result, check_rules=options.redact))
            if cache:
                _feed(cache, change.draft, result)
        if not options.dry_run:
            publishing.publish(change, options, accounts)
            stat_cache.save(accounts.outcomes)
            _note_renewal(repository, is_unfinished=options.automatic and report.renewed > 0)


def _feed(cache: "ImportFeed", draft: "Draft", result: FileResult) -> None:
    """Hands the cache each of a file's conversations for which a worker has made extracts."""
    for imported in result.imported:
        with suppress(StoreDamaged):  # The merge has reported it.
            if imported.extracts and (conversation := draft.conversation(imported.conversation)):
                cache.follow(conversation, imported.extracts)


def _note_renewal(repository: Repository, *, is_unfinished: bool) -> None:
    with suppress(OSError):
        if is_unfinished:
            (repository.cache_folder / _RENEWING).touch()
        else:
            (repository.cache_folder / _RENEWING).unlink()


def import_file(context: "ImportContext", file: SourceFile) -> FileResult:
    """Writes each conversation in a file to the pack. Nothing refers to those objects until the merge."""
    from lattice.ingest import reading

    return reading.read_file(context, file, _store_log)


def _store_log(context: "ImportContext", admitted: "AdmittedLog") -> Imported | None:
    """Writes one conversation's log as a version. Returns None if `gc` has expired exactly this version."""
    from lattice.ingest import chunking, indexing, redacting

    objects_before = len(context.pack.places)
    redacted = redacting.redact(context, admitted)
    version = chunking.chunk(context.objects, redacted)
    if context.has_expired(admitted, version):
        context.pack.truncate(objects_before)
        return None
    return indexing.index(context, admitted, version, redactions=redacted.redactions)
