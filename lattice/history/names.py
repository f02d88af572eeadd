"""Resolves a NAME from the command line to a record, an artifact, a conversation or a snapshot."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lattice.cache.build import Cache
from lattice.cache.tables.chunks import Chunks, Location
from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.observations import Artifacts, Observations
from lattice.errors import NameNotFound
from lattice.history.revisions import SHORTEST_PREFIX, find_snapshots, single_match
from lattice.store.contents import StoredConversation
from lattice.store.snapshots import Commit
from lattice.store.versions import Version, read_chunk
from lattice.text.formatting import plural
from objects_format.content import ChunkRef, Observation
from objects_format.framing import Record
from objects_format.ids import OBSERVATION_PREFIX, content_id

_UNAMBIGUOUS_DIGITS = 16
_PREFIX = rf"[0-9a-f]{{{SHORTEST_PREFIX},64}}"
_VERSION_OR_LINE = rf"(?P<conversation>{_PREFIX})(?:@(?P<version>\w+))?(?::(?P<line>\d{{1,18}}))?"


class NamedRecord(NamedTuple):
    """A record, and one place where it is stored."""

    id: str
    location: Location
    record: Record


class NamedArtifact(NamedTuple):
    """An artifact. `observation` is set if the name was that of an observation."""

    id: str
    observation: Observation | None = None


class NamedConversation(NamedTuple):
    """A conversation, with the version that was named, or else its newest."""

    conversation: StoredConversation
    version: Version


Named = NamedRecord | NamedArtifact | NamedConversation | Commit


def resolve(cache: Cache, name: str) -> Named:
    """Returns the one thing that `name` stands for. Raises `NameNotFound` for none, or for several."""
    lower = name.lower()
    if re.fullmatch(rf"{OBSERVATION_PREFIX}[0-9a-f]+", lower):
        return _observation(cache, lower)
    if re.fullmatch(_VERSION_OR_LINE, lower) and not lower.isalnum():
        return _by_version_or_line(cache, lower)
    found = _by_prefix(cache, lower) if re.fullmatch(_PREFIX, lower) else {}
    # Finding snapshots reads all of history, which a long prefix that has already matched is not worth.
    # A caller confined to one project gets none, since a snapshot describes every project.
    is_settled = bool(found) and len(lower) >= _UNAMBIGUOUS_DIGITS
    if not is_settled and not cache.catalog.is_confined:
        found |= {f"snapshot {c.snapshot.id}": c for c in find_snapshots(cache.repository, name)}
    return single_match(name, found or _by_old_id(cache, lower), "Nothing in the store")


def resolve_conversation(cache: Cache, name: str) -> NamedConversation:
    """Resolves `CONVERSATION` or `CONVERSATION@VERSION`.

    A version is named by a prefix of its id, or by its number, the oldest being 1.
    """
    prefix, _, version = name.lower().partition("@")
    ids = cache.table(Conversations).ids_beginning(prefix) if re.fullmatch(_PREFIX, prefix) else []
    found = single_match(prefix, {f"conversation {i}": i for i in ids}, "No conversation")
    conversation = cache.contents.conversation(found)
    assert conversation is not None
    if not version:
        return NamedConversation(conversation, conversation.newest)
    return NamedConversation(conversation, _version(conversation, version))


def _version(conversation: StoredConversation, name: str) -> Version:
    versions = conversation.newest_first[::-1]
    if re.fullmatch("[0-9]{1,18}", name) and 1 <= int(name) <= len(versions):
        return versions[int(name) - 1]
    found = {f"version {v.id}": v for v in versions if len(name) >= 4 and v.id.startswith(name)}
    if not found:
        raise NameNotFound(
            f"No version of {conversation.id[:12]} is named {name!r}.",
            f"It has {plural(len(versions), 'version')}, numbered from 1.",
        )
    return single_match(name, found, "No version")


def _observation(cache: Cache, prefix: str) -> NamedArtifact:
    long_enough = len(prefix) >= len(OBSERVATION_PREFIX) + SHORTEST_PREFIX
    ids = cache.table(Observations).ids_beginning(prefix) if long_enough else []
    found = {f"observation {i}": stored for i in ids if (stored := cache.repository.observation(i))}
    observation = single_match(prefix, found, "No observation")
    return NamedArtifact(observation.artifact, observation)


def _by_version_or_line(cache: Cache, name: str) -> Named:
    """Resolves `CONVERSATION@VERSION`, `CONVERSATION:LINE`, or both together."""
    conversation_name, _, line = name.partition(":")
    named = resolve_conversation(cache, conversation_name)
    if not line:
        return named
    version = named.version
    wanted = int(line)
    for chunk, first in _first_numbers(version).items():
        if first <= wanted <= first + _numbers_in(version.files[chunk]):
            for number, record in _numbered_in_chunk(version, chunk, first):
                if number == wanted:
                    return NamedRecord(content_id(record.data), locate(*named, chunk), record)
    raise NameNotFound(
        f"The conversation {conversation_name} has no record on line {line}.",
        "`lattice show` on the conversation gives each record's id.",
    )


def numbered_records(version: Version) -> Iterator[tuple[int, Record]]:
    """Yields each record with the LINE that names it in `CONVERSATION:LINE`.

    That is its line in a JSONL log, or else its number from 1. The records of sidecar files are numbered on
    from the end of the log.
    """
    for chunk, first in _first_numbers(version).items():
        yield from _numbered_in_chunk(version, chunk, first)


def _numbered_in_chunk(version: Version, chunk: str, first: int) -> Iterator[tuple[int, Record]]:
    for position, record in enumerate(version.chunk(chunk).records()):
        yield first + (position if record.line is None else record.line), record


def _first_numbers(version: Version) -> dict[str, int]:
    """Returns the number of each chunk's first record, by the chunk's name."""
    numbers = {}
    number = 1
    for position, (name, chunk) in enumerate(version.files.items(), 1):
        numbers[name] = number
        number += _numbers_in(chunk)
        if position == len(version.manifest.chunks) and not chunk.spans:
            number += 1  # The log's last line may have no line ending, and so not be counted.
    return numbers


def _numbers_in(chunk: ChunkRef) -> int:
    """Returns how many numbers a chunk takes: one a record in a document, or else one a line."""
    return chunk.records if chunk.spans else chunk.lines


def locate(conversation: StoredConversation, version: Version, chunk: str) -> Location:
    """Returns the location of a chunk, as the catalog would give it."""
    origin = conversation.cited_location(version)
    source = (conversation.id, version.id, conversation.node.agent, origin.path, origin.pointer, origin.line)
    return Location(
        *source, chunk, *version.chunk_objects(chunk), version.first_lines()[chunk], conversation.is_subagent
    )


def _by_prefix(cache: Cache, prefix: str) -> dict[str, Named]:
    """Returns the records, artifacts and conversations whose id has this prefix, by description."""
    found: dict[str, Named] = {}
    for location in cache.table(Chunks).locate_records(prefix):
        for record in read_chunk(cache.repository.objects, location.blob, location.spans).records():
            if (record_id := content_id(record.data)).startswith(prefix):
                found.setdefault(f"record {record_id}", NamedRecord(record_id, location, record))
    for artifact in cache.table(Artifacts).ids_beginning(prefix):
        found.pop(f"record {artifact}", None)  # The same bytes.
        found[f"artifact {artifact}"] = NamedArtifact(artifact)
    for conversation in cache.table(Conversations).ids_beginning(prefix):
        found[f"conversation {conversation}"] = resolve_conversation(cache, conversation)
    return found


def _by_old_id(cache: Cache, prefix: str) -> dict[str, Named]:
    """Follows the id that a record had before `redact` to the cleaned record, so that citations last."""
    if not re.fullmatch(_PREFIX, prefix):
        return {}
    aliases = sorted(cache.repository.removals("aliases").aliases)
    ids = [alias.new for alias in aliases if alias.old.startswith(prefix)]
    seen: set[str] = set()
    for new in ids:  # The list grows as each alias leads to the next.
        if new not in seen:
            seen.add(new)
            if found := _by_prefix(cache, new):
                return found
            ids += [alias.new for alias in aliases if alias.old == new]
    return {}
