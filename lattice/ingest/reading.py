"""Stage 3 of an import: reads the logs in a file, and names the conversation of each that may be stored."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from lattice.errors import StoreDamaged
from lattice.ingest.admission import PRIVATE
from lattice.ingest.context import AdmittedLog, ImportContext
from lattice.ingest.identity import current_id, original_id
from lattice.ingest.job import FileResult, Imported, SourceFile, damage_problem, printable_path
from lattice.sources import reader
from lattice.sources.model import OVERWRITTEN, Log, ReadProblem, Skipped
from lattice.sources.naming import Identity
from objects_format.content import SourceLocation

StoreLog = Callable[[ImportContext, AdmittedLog], Imported | None]
"""The later stages. They are called while the file is open, since a log may not fit in memory."""

_READ_ATTEMPTS = 3
_FORGOTTEN = "this conversation was forgotten, and is passed over; `lattice add --force` revives it"
_EXPIRED = "this conversation has expired, and is passed over until it grows"


def read_file(context: ImportContext, file: SourceFile, store_log: StoreLog) -> FileResult:
    """Hands each admitted log in a file to `store_log`.

    Starts again if the file is overwritten meanwhile, so that no mixture of two texts is kept.
    """
    if context.admission.is_private_file(file.path):
        return FileResult(file, left_out=PRIVATE)
    for _ in range(_READ_ATTEMPTS):
        objects_before = len(context.pack.places)
        found = reader.read(Path(file.path), adapter=context.job.adapter, allowed=context.job.allowed)
        result = _read_all(context, file, found, store_log)
        if OVERWRITTEN not in result.problems:
            return result
        context.pack.truncate(objects_before)
    return FileResult(file, problems=[OVERWRITTEN])


def read_stream(context: ImportContext, stream: BinaryIO, store_log: StoreLog) -> FileResult:
    """Hands each admitted log in a stream, such as stdin, to `store_log`."""
    found = reader.read_stream(stream, adapter=context.job.adapter)
    return _read_all(context, SourceFile("", named=True), found, store_log)


def _read_all(
    context: ImportContext,
    file: SourceFile,
    found: Iterable[Log | ReadProblem | Skipped],
    store_log: StoreLog,
) -> FileResult:
    result = FileResult(file)
    for item in found:
        if isinstance(item, ReadProblem):
            result.problems.append(item)
        elif isinstance(item, Skipped):
            result.skipped = item
        else:
            try:
                _read_log(context, item, store_log, result)
            except StoreDamaged as error:
                result.problems.append(damage_problem(error))
    return result


def _read_log(context: ImportContext, log: Log, store_log: StoreLog, result: FileResult) -> None:
    """Stores one log if it is admitted, and notes in `result` what came of it."""
    log = replace(log, pieces=list(log.pieces))  # Admission may read them too.
    if refusal := context.admission.refusal(log, result.file):
        result.left_out = refusal
        return
    admitted = _identify(context, log, result.file)
    objects_before = len(context.pack.places)
    imported = store_log(context, admitted) if admitted else None
    if admitted and imported and _only_resembles_a_log(context, admitted, imported):
        context.pack.truncate(objects_before)
        result.skipped = Skipped(f"holds no message that the {log.agent} adapter can read", is_log=True)
    elif imported:
        result.imported.append(imported)
        result.problems += imported.problems
    else:
        result.removed += 1
        result.problems.append(ReadProblem(_EXPIRED if admitted else _FORGOTTEN, warning=True))


def _only_resembles_a_log(context: ImportContext, admitted: AdmittedLog, imported: Imported) -> bool:
    """Says whether a file has no message, and nothing else shows it to be that agent's log.

    A true log is stored even so, for a better adapter: one that names its folder or its parent, lies in an
    agent's folder, comes from a hook, or is damaged.
    """
    log = admitted.log
    is_vouched_for = (
        log.cwd or log.parent or admitted.file.ignorable or admitted.stored or context.job.adapter
    )
    return not (imported.has_events or imported.problems or is_vouched_for)


def _identify(context: ImportContext, log: Log, file: SourceFile) -> AdmittedLog | None:
    """Finds the log's conversation. Returns None if it is forgotten, or is new and its parent is."""
    conversation = _conversation_id(context, log.agent, log.identity)
    if conversation is None:
        return None
    parent = None
    if log.parent:
        parent = _conversation_id(context, log.agent, log.parent)
        if parent is None and not context.base.conversations.get(conversation):
            return None
    path = context.redactor.clean_text(printable_path(file.path))
    pointer = log.pointer and context.redactor.clean_text(log.pointer)
    admitted = AdmittedLog(
        log=log,
        file=file,
        location=SourceLocation(context.job.host, path, pointer, log.line),
        conversation=conversation,
        parent=parent,
        stored=context.base.conversation(conversation),
    )
    return _with_former(context, admitted, log.former) if log.former else admitted


def _with_former(
    context: ImportContext, admitted: AdmittedLog, key: tuple[str, Identity]
) -> AdmittedLog | None:
    """Takes account of the id that release 1.0.0 gives the log. Returns None if that was forgotten."""
    original = original_id(*key)
    former = current_id(original, context.job.removals.forgotten_conversations)
    if admitted.stored is None:
        stored = context.base.conversation(former)
        if stored and stored.node.successor in (None, admitted.conversation):
            return replace(admitted, conversation=former, successor=admitted.conversation, stored=stored)
        if former != original and not (stored or context.job.force):
            return None
    return replace(admitted, former=former)


def _conversation_id(context: ImportContext, agent: str, identity: tuple[bytes | str, ...]) -> str | None:
    """Returns the conversation's id, or None if it is to stay forgotten."""
    original = original_id(agent, identity)
    current = current_id(original, context.job.removals.forgotten_conversations)
    if current == original or context.job.force or context.base.conversations.get(current):
        return current
    return None
