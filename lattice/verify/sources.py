"""Compares this host's source files with what was stored from them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from lattice.ingest.identity import current_id, original_id
from lattice.redaction import matches_around_markers
from lattice.sources import reader
from lattice.sources.model import Log
from lattice.sources.naming import records_of
from lattice.sources.registry import AGENTS
from lattice.store.contents import Contents, StoredConversation
from lattice.store.versions import Version
from lattice.system.progress import Progress
from lattice.verify.problems import Problem
from objects_format.content import Source
from objects_format.framing import Record, line_record
from objects_format.ids import content_id

_HINT = "The stored copy is intact, and is what citations refer to. `lattice add` takes anything new."


def changed_sources(
    contents: Contents, forgotten: frozenset[str], host: str, progress: Progress
) -> Iterator[Problem]:
    """Yields a problem for each source file on `host` that no longer holds what was stored from it.

    A source that is missing, or has only grown, has not changed.
    """
    by_path: dict[str, set[str]] = defaultdict(set)
    for stored in contents.all_conversations():
        if stored.node.agent not in AGENTS:
            continue  # Only a release that knows the agent can read its source.
        for source in stored.node.sources:
            if source.host == host and source.path and Path(source.path).is_file():
                by_path[source.path].add(stored.id)
    for done, (path, names) in enumerate(sorted(by_path.items()), 1):
        progress("Comparing sources", done, len(by_path))
        for name, detail in sorted(_changes(contents, forgotten, Source(host, path), names).items()):
            yield Problem("source", path, _HINT, f"conversation {name[:12]}: {detail}", name)


def _changes(
    contents: Contents, forgotten: frozenset[str], source: Source, names: set[str]
) -> dict[str, str]:
    """Returns a description of the change for each of these conversations that `source` has altered."""
    changes = dict.fromkeys(names, "the file no longer holds it")
    stored = {name: found for name in names if (found := contents.conversation(name))}
    agent = next(iter(stored.values())).node.agent
    # It may have been added with `--adapter`.
    for adapter in (None, agent):
        for log in _logs_in(source.path, adapter):
            keys = filter(None, [(log.agent, log.identity), log.former])
            for name in changes.keys() & {current_id(original_id(*key), forgotten) for key in keys}:
                changes[name] = _difference(stored[name], source, _records_of(log))
        changes = {name: detail for name, detail in changes.items() if detail}
        if not changes:
            break
    return changes


def _logs_in(path: str, adapter: str | None) -> Iterator[Log]:
    return (found for found in reader.read(Path(path), adapter=adapter) if isinstance(found, Log))


def _records_of(log: Log) -> list[Record]:
    if log.lines is not None:
        return [Record(data) for line in log.lines if (data := line_record(line))]
    return [record for record in records_of(log.pieces) if record.data]


def _difference(stored: StoredConversation, source: Source, present: list[Record]) -> str:
    """Describes how the `present` records differ from what was stored, or returns "" if they do not.

    It is enough that one of the versions read from `source` is still there.
    """
    versions = stored.newest_first
    if read_here := [version for version in versions if source in _sources_of(stored, version)]:
        lost = [_first_lost(_body(version), present) for version in read_here]
    elif any(_holds(version, present) for version in versions):
        # The version read from this file was replaced by a fuller copy from another.
        return ""
    else:
        lost = [_first_lost(islice(_body(version), len(present)), present) for version in versions]
    if None in lost or lost[0] is None:
        return ""
    return f"{_place(lost[0])} has changed, moved or gone"


def _place(record: Record) -> str:
    if record.line:
        return f"line {record.line}"
    return record.pointer or record.file or "a record"


def _sources_of(stored: StoredConversation, version: Version) -> set[Source]:
    return {Source(place.host, place.path) for place in stored.node.versions[version.id].seen}


def _body(version: Version) -> Iterator[Record]:
    """Yields a version's records, without those of its sidecar files."""
    return version.records(skip=frozenset(version.manifest.sides))


def _holds(version: Version, present: list[Record]) -> bool:
    """Tells whether the version has each of these records. Those that were redacted must come in order."""
    ids = {content_id(record.data) for record in _body(version)}
    inexact = (record for record in present if content_id(record.data) not in ids)
    later = _body(version)
    return all(any(_is_copy(stored, record) for stored in later) for record in inexact)


def _first_lost(stored: Iterable[Record], present: list[Record]) -> Record | None:
    """Returns the first stored record that the file no longer has in its place, in one pass over both.

    A line must keep its number, since citations name it. Other messages must keep their order, with
    any new ones between them. Where an object holds them under keys, the key is the place.
    """
    by_pointer = {record.pointer: record for record in present if record.pointer}
    later = iter(present)
    for record in stored:
        if record.line is not None:
            candidates: Iterable[Record] = islice(later, 1)
        elif _is_under_key(record):
            candidates = _under_key(record.pointer or "", by_pointer)
        else:
            candidates = later
        if not any(_is_copy(record, candidate) for candidate in candidates):
            return record
    return None


def _under_key(pointer: str, by_pointer: dict[str, Record]) -> list[Record]:
    """Returns the records that have a stored pointer, from which a secret may have been taken."""
    if pointer in by_pointer:
        return [by_pointer[pointer]]
    return [by_pointer[key] for key in by_pointer if matches_around_markers(pointer.encode(), key.encode())]


def _is_under_key(record: Record) -> bool:
    """Tells whether the record's JSON Pointer has no array index in it."""
    steps = (record.pointer or "").split("/")[1:]
    return bool(steps) and not any(step.isdigit() for step in steps)


def _is_copy(stored: Record, source: Record) -> bool:
    """Tells whether two records are equal, apart from the secrets taken out of the stored one."""
    return matches_around_markers(stored.data, source.data)
