"""Imports many files, in worker processes if there is enough to read."""

from collections.abc import Callable, Iterator
from contextlib import closing

from msgspec import Struct

from lattice.git.objects import Objects
from lattice.git.pack_writer import PackFragment
from lattice.ingest.context import ImportContext
from lattice.ingest.job import FileResult, Job, SourceFile
from lattice.store.repository import Repository
from lattice.system.batches import PARALLEL_BYTES, batched

ImportFile = Callable[[ImportContext, SourceFile], FileResult]


class _Task(Struct, frozen=True):
    import_file: ImportFile
    job: Job
    files: list[SourceFile]


def needs_workers(files: list[SourceFile]) -> bool:
    return len(files) > 1 and sum(file.size for file in files) > PARALLEL_BYTES


def map_files(
    import_file: ImportFile, context: ImportContext, files: list[SourceFile], repository: Repository
) -> Iterator[FileResult]:
    """Yields each file's result once its objects are in the context's pack, and reports progress."""
    total_bytes = sum(file.size for file in files)
    if needs_workers(files):
        results = _in_workers(import_file, context, files)
    else:
        results = (import_file(context, file) for file in files)
    done_bytes = 0
    for result in results:
        yield result
        done_bytes += result.file.size
        repository.progress("Importing", done_bytes, total_bytes)


def _in_workers(
    import_file: ImportFile, context: ImportContext, files: list[SourceFile]
) -> Iterator[FileResult]:
    from lattice.system.workers import parallel_map  # Most imports are too small to need it.

    tasks = (_Task(import_file, context.job, batch) for batch in batched(files, lambda file: file.size))
    for results, fragment in parallel_map(_run_task, tasks):
        context.pack.absorb(fragment)
        yield from results


def _run_task(task: _Task) -> tuple[list[FileResult], PackFragment]:
    with closing(Objects(task.job.objects)) as objects, objects.writing() as pack:
        context = ImportContext(task.job, objects, pack)
        results = [task.import_file(context, file) for file in task.files]
        return results, pack.hand_over()
