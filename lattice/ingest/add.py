"""`add`: finds out which source files have changed, and has those imported."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from lattice import clock
from lattice.errors import InvalidArgument
from lattice.ingest import selection
from lattice.ingest.job import AddOptions, SourceFile
from lattice.ingest.report import AddReport
from lattice.ingest.stamps import Outcome, Stamps
from lattice.sources.model import Problem
from lattice.sources.registry import AGENTS
from lattice.store.repository import Repository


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
            selection.named_files(paths, options.allowed),
            selection.files_in(folders, repository, options.everywhere),
            (SourceFile(path) for path in deferred.values() if Path(path).is_file()),
        )
    )
    report = AddReport(dry_run=options.dry_run, searched=folders)
    with closing(Stamps(repository, clock.host())) as stamps:
        changed = list(_changed(files, stamps, options, report))
        has_work = changed or refused or stream is not None or repository.pending.observation_ids()
        if has_work or not stamps.are_current:
            # Loading these takes longer than all the rest of an `add` that finds nothing new.
            from lattice.derive.transaction import transaction
            from lattice.ingest.importing import Import

            with transaction(repository) as change:
                run = Import(change, options, report)
                for path, problem in refused:
                    run.refuse(path, problem)
                run.read(changed, stream)
                if not options.dry_run:
                    run.commit()
                    stamps.save(run.outcomes)
    for request in () if options.dry_run else deferred:
        request.unlink(missing_ok=True)
    return report


def _sorted_out(selected: Iterable[selection.Selected]) -> tuple[list[SourceFile], list[tuple[str, Problem]]]:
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
    files: list[SourceFile], stamps: Stamps, options: AddOptions, report: AddReport
) -> Iterator[SourceFile]:
    """The files to read, with their sizes and stamps. The others are counted in `report`."""
    use_stamps = options.redact and not (options.force or options.recheck or options.adapter)
    for file, size, stamp, outcome in stamps.check(files):
        if not (use_stamps and _count_if_known(report, file, outcome)):
            yield SourceFile(file.path, file.named, file.project, size, stamp if use_stamps else None)


def _count_if_known(report: AddReport, file: SourceFile, outcome: Outcome | None) -> bool:
    if outcome == "imported":
        report.files += 1
        report.unchanged += 1
    elif outcome == "other file" and not file.named:
        report.other_files += 1
    elif outcome == "other project" and file.project:
        report.other_projects += 1
    else:
        return False
    return True
