"""`add`: finds out which source files have changed, and has those imported."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from lattice.errors import InvalidArgument
from lattice.ingest import selection
from lattice.ingest.job import AddOptions, FileOutcome, SourceFile, printable_path
from lattice.ingest.report import AddReport
from lattice.ingest.stat_cache import StatCache
from lattice.sources.model import ReadProblem
from lattice.sources.registry import AGENTS
from lattice.sources.sidecars import session_log
from lattice.store.repository import Repository
from lattice.system import clock


def add(
    repository: Repository,
    paths: Sequence[str | os.PathLike[str]],
    stream: BinaryIO | None,
    options: AddOptions,
) -> AddReport:
    """Needs the writer's lock. Also takes in whatever is pending."""
    if options.adapter and options.adapter not in AGENTS:
        raise InvalidArgument(
            f"There is no adapter {options.adapter!r}.", f"Choose from {', '.join(AGENTS)}."
        )
    folders = selection.known_folders(repository) if options.discover else []
    deferred = {} if options.allowed else repository.pending.deferred_imports()
    files, refused = _sorted_out(
        chain(
            selection.named_files(paths, options),
            selection.files_in(folders, repository, options.everywhere),
            (SourceFile(path, ignorable=True) for path in deferred.values() if Path(path).is_file()),
        )
    )
    searched = [replace(folder, path=printable_path(folder.path)) for folder in folders]
    report = AddReport(dry_run=options.dry_run, searched=searched)
    scope = selection.scope_of(repository)
    with closing(StatCache(repository, clock.hostname(), scope)) as stamps:
        changed = _changed(files, stamps, options, report)
        has_work = changed or refused or stream is not None or repository.pending.observation_ids()
        if has_work or not stamps.are_current:
            # Loading these takes longer than all the rest of an `add` that finds nothing new.
            from lattice.commit.transaction import transaction
            from lattice.ingest.importing import Import

            with transaction(repository) as change:
                run = Import(change, options, scope, report)
                for path, problem in refused:
                    run.refuse(path, problem)
                run.read(changed, stream)
                if not options.dry_run:
                    run.commit()
                    stamps.save(run.outcomes)
    for request in () if options.dry_run else deferred:
        request.unlink(missing_ok=True)
    return report


def _sorted_out(
    selected: Iterable[selection.Selected],
) -> tuple[list[SourceFile], list[tuple[str, ReadProblem]]]:
    """Each file once, and the paths that cannot be read."""
    files: dict[str, SourceFile] = {}
    refused = []
    for found in selected:
        if isinstance(found, SourceFile):
            files.setdefault(found.path, found)
        else:
            refused.append(found)
    return list(files.values()), refused


def _changed(
    files: list[SourceFile], stamps: StatCache, options: AddOptions, report: AddReport
) -> list[SourceFile]:
    """The files to read, with their sizes and stamps. The others are counted in `report`."""
    use_stamps = options.redact and not (options.force or options.recheck or options.adapter)
    checked = list(stamps.check(files))
    unknown = {file.path for file, outcome in checked if outcome is None}
    changed = []
    for file, outcome in checked:
        if not use_stamps:
            changed.append(replace(file, stamp=None))
        elif outcome is None or not _still_holds(outcome, file, unknown):
            changed.append(file)
        elif outcome.kind == "imported":
            report.files += 1
            report.unchanged += 1
        else:
            report.pass_over(file.path, outcome)
    return changed


def _still_holds(outcome: FileOutcome, file: SourceFile, changed_paths: set[str]) -> bool:
    """Whether an unchanged file can be counted without being read."""
    if outcome.kind == "imported":
        return True
    if file.named:  # The user is told why it is left out.
        return False
    # A subagent follows its session, which may have moved into the project since.
    return outcome.kind != "other project" or session_log(file.path) not in changed_paths
