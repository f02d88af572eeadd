"""Compares this host's source files with what was stored from them."""

from collections import defaultdict
from collections.abc import Iterator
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
        for name, detail in sorted(_changes(contents, forgotten, path, names).items()):
            yield Problem("source", path, _HINT, f"conversation {name[:12]}: {detail}", name)


def _changes(contents: Contents, forgotten: frozenset[str], path: str, names: set[str]) -> dict[str, str]:
    changes = dict.fromkeys(names, "the file no longer holds it")
    stored = {name: found for name in names if (found := contents.conversation(name))}
    agent = next(iter(stored.values())).node.agent
    for adapter in (None, agent):  # It may have been added with `--adapter`.
        logs = (
            (found for found in reader.read(Path(path), adapter=adapter) if isinstance(found, Log))
            if changes
            else ()
        )
        for log in logs:
            name = current_id(original_id(log.agent, log.identity), forgotten)
            if name in changes:
                changes[name] = _difference(stored[name], path, log)
        changes = {name: detail for name, detail in changes.items() if detail}
    return changes


def _difference(stored: StoredConversation, path: str, log: Log) -> str:
    """What differs from the versions read from `path`, or nothing if one of them is still there."""
    present = (
        [line_record(line) for line in log.lines]
        if log.lines is not None
        else [p.data for p in log.pieces if not p.framing]
    )
    present = [record for record in present if record]
    seen_here = [
        v for v in stored.newest_first if any(s.path == path for s in stored.node.versions[v.id].seen)
    ]
    # With no version of its own, the file was a shorter copy of one.
    lost = [
        _first_lost(v, present, None if seen_here else len(present)) for v in seen_here or stored.newest_first
    ]
    if None in lost or lost[0] is None:
        return ""
    where = f"line {lost[0].line}" if lost[0].line else lost[0].pointer or lost[0].file or "a record"
    return f"{where} has changed or gone"


def _first_lost(version: Version, present: list[bytes], count: int | None) -> Record | None:
    ids = set(map(content_id, present))
    for number, record in enumerate(islice(version.records(skip=frozenset(version.manifest.sides)), count)):
        if content_id(record.data) not in ids:
            likeliest_first = chain(present[number : number + 1], present)
            if not any(matches_around_markers(record.data, source) for source in likeliest_first):
                return record
    return None
