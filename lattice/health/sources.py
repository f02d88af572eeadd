"""Compares this host's source files with what was stored from them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from lattice.history.problems import Problem
from lattice.ingest.identity import current_id, original_id
from lattice.progress import Progress
from lattice.redaction import matches_around_markers
from lattice.sources import reader
from lattice.sources.model import Log
from lattice.store.contents import Contents, StoredConversation
from lattice.store.versions import Version
from objects_format.content import Source
from objects_format.framing import Record, line_record
from objects_format.ids import content_id

_HINT = "The stored copy is intact, and is what citations refer to. `lattice add` takes anything new."


def changed_sources(
    contents: Contents, forgotten: frozenset[str], host: str, progress: Progress
) -> Iterator[Problem]:
    """A source that is missing, or has only grown, has not changed."""
    by_path: dict[str, set[str]] = defaultdict(set)
    for stored in contents.all_conversations():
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
    """What has become of each of these conversations, unless the file still holds it."""
    changes = dict.fromkeys(names, "the file no longer holds it")
    stored = {name: found for name in names if (found := contents.conversation(name))}
    agent = next(iter(stored.values())).node.agent
    for adapter in (None, agent):  # It may have been added with `--adapter`.
        for log in _logs_in(source.path, adapter):
            name = current_id(original_id(log.agent, log.identity), forgotten)
            if name in changes:
                changes[name] = _difference(stored[name], source, _records_of(log))
        changes = {name: detail for name, detail in changes.items() if detail}
        if not changes:
            break
    return changes


def _logs_in(path: str, adapter: str | None) -> Iterator[Log]:
    return (found for found in reader.read(Path(path), adapter=adapter) if isinstance(found, Log))


def _records_of(log: Log) -> list[bytes]:
    if log.lines is not None:
        return [record for line in log.lines if (record := line_record(line))]
    return [piece.data for piece in log.pieces if piece.data and not piece.framing]


def _difference(stored: StoredConversation, source: Source, present: list[bytes]) -> str:
    """What differs from the versions read from `source`, or nothing if one of them is still there."""
    versions = stored.newest_first
    if read_here := [version for version in versions if source in _sources_of(stored, version)]:
        lost = [_first_lost(_body(version), present) for version in read_here]
    elif any(_holds(version, present) for version in versions):  # Its own gave way to a fuller copy.
        return ""
    else:
        lost = [_first_lost(islice(_body(version), len(present)), present) for version in versions]
    if None in lost or lost[0] is None:
        return ""
    where = f"line {lost[0].line}" if lost[0].line else lost[0].pointer or lost[0].file or "a record"
    return f"{where} has changed or gone"


def _sources_of(stored: StoredConversation, version: Version) -> set[Source]:
    return {Source(seen.host, seen.path) for seen in stored.node.versions[version.id].seen}


def _body(version: Version) -> Iterator[Record]:
    return version.records(skip=frozenset(version.manifest.sides))


def _holds(version: Version, present: list[bytes]) -> bool:
    """Whether the version has each of these records. Those that were redacted must come in order."""
    ids = {content_id(record.data) for record in _body(version)}
    inexact, later = (data for data in present if content_id(data) not in ids), _body(version)
    return all(any(matches_around_markers(record.data, data) for record in later) for data in inexact)


def _first_lost(records: Iterable[Record], present: list[bytes]) -> Record | None:
    """A line must keep its place, since citations name it. Exports and databases may reorder theirs."""
    exact = set(present)
    for number, record in enumerate(records):
        in_place = present[number : number + 1]
        if record.line is not None:
            is_there = _is_among(record, in_place)
        else:
            is_there = record.data in exact or _is_among(record, chain(in_place, present))
        if not is_there:
            return record
    return None


def _is_among(record: Record, candidates: Iterable[bytes]) -> bool:
    return any(matches_around_markers(record.data, data) for data in candidates)
