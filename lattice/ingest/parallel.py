"""Imports many files, in worker processes if there is enough to read."""

from collections.abc import Callable, Iterator
from contextlib import closing

from msgspec import Struct
from msgspec.structs import replace

from lattice.git.objects import Objects
from lattice.git.packs import PackFragment
from lattice.ingest.context import ImportContext
from lattice.ingest.job import AddOptions, FileResult, Job, SourceFile
from lattice.store.repository import Repository
from lattice.system.batches import PARALLEL_BYTES, batched

ImportFile = Callable[[ImportContext, SourceFile], FileResult]


class _Task(Struct, frozen=True):
    import_file: ImportFile
    job: Job
    files: list[SourceFile]


def map_files(
    import_file: ImportFile,
    context: ImportContext,
    files: list[SourceFile],
    options: AddOptions,
    repository: Repository,
) -> Iterator[FileResult]:
    """Yields each file's result once its objects are in the context's pack, and reports progress."""
    total_bytes = sum(file.size for file in files)
    if total_bytes > PARALLEL_BYTES and len(files) > 1:
        results = _in_workers(import_file, context, files, options)
    else:
        results = (import_file(context, file) for file in files)
    done_bytes = 0
    for result in results:
        yield result
        done_bytes += result.file.size
        repository.progress("Importing", done_bytes, total_bytes)


def _in_workers(
    import_file: ImportFile, context: ImportContext, files: list[SourceFile], options: AddOptions
) -> Iterator[FileResult]:
    """Imports batches of files in workers, which also extract what the cache will need of them."""
    from lattice.system.workers import parallel_map  # Most imports are too small to need it.

    prepared = options.prepare() if options.prepare else None
    job = replace(context.job, embedder=prepared.embedder if prepared else None)
    tasks = (_Task(import_file, job, batch) for batch in batched(files, lambda file: file.size))
    for results, fragment in parallel_map(_run_task, tasks):
        context.pack.absorb(fragment)
        for result in results:
            if prepared:
                prepared.keep([extract for imported in result.imported for extract in imported.extracts])
            yield result


def _run_task(task: _Task) -> tuple[list[FileResult], PackFragment]:
    with closing(Objects(task.job.objects)) as objects, objects.writing() as pack:
        context = ImportContext(task.job, objects, pack)
        results = [task.import_file(context, file) for file in task.files]
        return results, pack.hand_over()
