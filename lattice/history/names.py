"""Resolves a NAME from the command line to a record, an artifact, a conversation or a snapshot."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lattice.cache.build import Cache
from lattice.cache.tables.chunks import Chunks, Location
from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.observations import Artifacts, Observations
from lattice.commit.stale import as_read_today
from lattice.errors import NameNotFound
from lattice.history.outside_names import by_path, by_session
from lattice.history.revisions import SHORTEST_PREFIX, find_snapshots, single_match
from lattice.sources.messages import Message, stream_messages
from lattice.store.contents import StoredConversation
from lattice.store.snapshots import Commit
from lattice.store.versions import Version, read_chunk
from lattice.text.formatting import plural
from objects_format.content import ChunkRef, Observation
from objects_format.framing import Record
from objects_format.ids import OBSERVATION_PREFIX, content_id

_UNAMBIGUOUS_DIGITS = 16
_PREFIX = rf"[0-9a-f]{{{SHORTEST_PREFIX},64}}"
_PARTS = r"(?s)(?P<base>.+?)(?:@(?P<version>\w+))?(?::(?P<line>[0-9]{1,18}))?(?:#(?P<pointer>/.*))?"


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
    is_one_version: bool = False

    @property
    def recordings(self) -> list[Version]:
        """The versions to read in turn. An agent may have gone on with a session in a second file."""
        return [self.version] if self.is_one_version else self.conversation.recordings

    def messages(self) -> Iterator[Message]:
        agent, is_subagent = self.conversation.node.agent, self.conversation.is_subagent
        for version in self.recordings:
            yield from stream_messages(agent, version.records, is_subagent=is_subagent)


Named = NamedRecord | NamedArtifact | NamedConversation | Commit


def resolve(cache: Cache, name: str) -> Named:
    """Returns the one thing that `name` stands for. Raises `NameNotFound` for none, or for several."""
    lower = name.lower()
    if re.fullmatch(rf"{OBSERVATION_PREFIX}[0-9a-f]+", lower):
        return _observation(cache, lower)
    found: dict[str, Named] = {}
    if re.fullmatch(_PREFIX, lower):
        found = _by_prefix(cache, lower) | _conversations(cache, by_session(cache, name))
    # Finding snapshots reads all of history, which a long prefix that has already matched is not worth.
    # A caller confined to one project gets none, since a snapshot describes every project.
    is_settled = bool(found) and len(lower) >= _UNAMBIGUOUS_DIGITS
    if not is_settled and not cache.catalog.is_confined:
        found |= {f"snapshot {c.snapshot.id}": c for c in find_snapshots(cache.repository, name)}
    found = found or _by_old_id(cache, lower) or dict(_in_conversations(cache, name))
    return single_match(name, found, "Nothing in the store")


def kind_of(cache: Cache, name: str) -> str:
    kinds = {NamedConversation: "conversation", NamedRecord: "record", NamedArtifact: "artifact"}
    return kinds.get(type(resolve(cache, name)), "snapshot")


def resolve_conversation(cache: Cache, name: str) -> NamedConversation:
    """Returns the conversation that `name` stands for, or the one that has the record of that name."""
    return conversation_of(cache, resolve_within_conversation(cache, name))


def resolve_within_conversation(cache: Cache, name: str) -> NamedConversation | NamedRecord:
    """Returns a conversation, a version of one, or a record that only one conversation has."""
    found = _in_conversations(cache, name)
    if not found and re.fullmatch(_PREFIX, name.lower()):
        for record in records_beginning(cache, name.lower()):
            found.setdefault(
                f"{_describe(cache, record.location.conversation)} (record {record.id[:16]})", record
            )
    return single_match(name, found, "No conversation")


def conversation_of(cache: Cache, named: NamedConversation | NamedRecord) -> NamedConversation:
    """Returns a conversation as it is, or a record's: the whole, unless only an earlier version has it."""
    if isinstance(named, NamedConversation):
        return named
    whole = _open(cache, named.location.conversation)
    version = whole.conversation.versions[named.location.version]
    return whole if version in whole.recordings else NamedConversation(whole.conversation, version, True)


def _open(cache: Cache, conversation_id: str) -> NamedConversation:
    stored = cache.contents.conversation(conversation_id)
    assert stored is not None
    conversation = as_read_today(stored)
    return NamedConversation(conversation, conversation.newest)


def _conversations(cache: Cache, ids: Iterable[str]) -> dict[str, NamedConversation]:
    return {_describe(cache, name): _open(cache, name) for name in ids}


def _describe(cache: Cache, conversation_id: str) -> str:
    """Returns a conversation's line in a list of candidates."""
    row = cache.table(Conversations).get(conversation_id)
    return f"conversation {row.id} {row.agent}: {' '.join(row.title.split())}"


def _in_conversations(cache: Cache, name: str) -> dict[str, NamedConversation | NamedRecord]:
    """Returns what `BASE[@VERSION][:LINE][#POINTER]` may stand for, by description.

    BASE is a conversation's id, the agent's id for it, or the path of its log. A version is named by a prefix
    of its id, or by its number, the oldest being 1.
    """
    parts = re.fullmatch(_PARTS, name)
    if whole := _by_base(cache, name):  # A session id or a path may itself look as if it had those parts.
        return dict(whole)
    if parts is None or parts["base"] == name:
        return {}
    bases = _by_base(cache, parts["base"])
    if parts["version"]:
        conversation = single_match(parts["base"], bases, "No conversation").conversation
        version = _version(conversation, parts["version"].lower())
        bases = dict.fromkeys(bases, NamedConversation(conversation, version, True))
    line, pointer = int(parts["line"]) if parts["line"] else None, parts["pointer"]
    if line is None and pointer is None:
        return dict(bases)
    found = {key: cited for key, named in bases.items() if (cited := _cited(named, line, pointer))}
    if bases and not found:
        place = f"at {pointer}" if pointer else f"on line {line}"
        raise NameNotFound(
            f"The conversation {parts['base']} has no record {place}.",
            "`lattice show` on the conversation gives each record's id.",
        )
    return dict(found)


def _by_base(cache: Cache, name: str) -> dict[str, NamedConversation]:
    """Returns the conversations that an id, a session id or a path may stand for."""
    if not name or not name.isprintable():
        return {}
    lower = name.lower()
    ids = cache.table(Conversations).ids_beginning(lower) if re.fullmatch(_PREFIX, lower) else []
    if found := _conversations(cache, [*ids, *by_session(cache, name)]):
        return found
    paths = by_path(cache, name)
    return {_describe(cache, each): _read_from(_open(cache, each), path) for each, path in paths.items()}


def _read_from(named: NamedConversation, path: str) -> NamedConversation:
    """Returns a conversation with the newest of its versions that was read from `path`."""
    conversation = named.conversation
    for version in conversation.newest_first:
        if any(place.path == path for place in conversation.node.versions[version.id].seen):
            return NamedConversation(conversation, version, [version] != conversation.recordings)
    return named


def _cited(named: NamedConversation, line: int | None, pointer: str | None) -> NamedRecord | None:
    """Returns the record that a citation gives this line or this JSON Pointer."""
    conversation, version = named.conversation, named.version
    for chunk, first in _first_numbers(version).items():
        if pointer or (line is not None and first <= line <= first + _numbers_in(version.files[chunk])):
            location = locate(conversation, version, chunk)
            for number, record in _numbered_in_chunk(version, chunk, first):
                source = location.cite(record)
                if (source.pointer == pointer and line in (None, source.line)) if pointer else number == line:
                    return NamedRecord(content_id(record.data), location, record)
    return None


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
    for record in records_beginning(cache, prefix):
        found.setdefault(f"record {record.id}", record)
    for artifact in cache.table(Artifacts).ids_beginning(prefix):
        found.pop(f"record {artifact}", None)  # The same bytes.
        found[f"artifact {artifact}"] = NamedArtifact(artifact)
    return found | _conversations(cache, cache.table(Conversations).ids_beginning(prefix))


def records_beginning(cache: Cache, prefix: str) -> Iterator[NamedRecord]:
    """Yields each place where a record's id has this prefix."""
    for location in cache.table(Chunks).locate_records(prefix):
        for record in read_chunk(cache.repository.objects, location.blob, location.spans).records():
            if (record_id := content_id(record.data)).startswith(prefix):
                yield NamedRecord(record_id, location, record)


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
