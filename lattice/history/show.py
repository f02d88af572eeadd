"""`show` and `ls`: what a name stands for, as a value."""

from collections.abc import Iterator
from itertools import islice

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lattice import clock
from lattice.cache.build import Cache
from lattice.citations import Citation
from lattice.errors import InvalidArgument, StoreDamaged
from lattice.history import windows
from lattice.history.log import SnapshotInfo, describe
from lattice.history.messages import Message, as_markdown, messages_of
from lattice.history.names import Named, NamedArtifact, NamedConversation, NamedRecord
from lattice.passages import EVENT_SEPARATOR
from lattice.sources.registry import parser
from lattice.store.snapshots import Commit
from lattice.store.versions import Version
from objects_format.content import Observation
from objects_format.framing import Record

_LARGEST_COUNT = 2**62
"""More than any store holds, and still within what `islice` takes."""


class ObservationInfo(Struct, frozen=True):
    id: str
    time: str
    host: str
    agent: str | None
    session: str | None
    call: str | None
    tool: str | None
    arguments: str | None
    error: bool


class Window(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Part of the text of a record, an artifact or a conversation; `type` says which.

    A record's text is what its events say, or its raw bytes if it has none. After a search for
    lines, `matches` holds them and `text` is empty. `truncated` says that more follows.
    """

    id: str
    type: str
    untrusted: bool
    text: str
    byte_start: int
    byte_end: int
    total_bytes: int
    truncated: bool
    matches: list[windows.LineMatch] | None = None
    conversation: str | None = None
    agent: str | None = None
    speaker: str | None = None
    time: str | None = None
    source: Citation | None = None
    before: list[Message] = []
    after: list[Message] = []
    observation: ObservationInfo | None = None


class Transcript(Struct, frozen=True, kw_only=True):
    """One version of a conversation. `versions` lists all of them, oldest first."""

    id: str
    agent: str
    title: str
    version: str
    versions: list[str]
    sources: list[str]
    untrusted: bool
    messages: list[Message]


class ConversationInfo(Struct, frozen=True, kw_only=True):
    """`events` and the times are those of the newest version. `parent` started it as a subagent."""

    id: str
    agent: str
    title: str
    events: int
    sources: list[str]
    started: str | None
    updated: str | None
    versions: int
    parent: str | None


def list_conversations(cache: Cache) -> list[ConversationInfo]:
    return [
        ConversationInfo(
            id=row.id,
            agent=row.agent,
            title=row.title,
            events=row.events,
            sources=msgspec.json.decode(row.sources),
            started=clock.iso_or_none(row.start),
            updated=clock.iso_or_none(row.end),
            versions=row.versions,
            parent=row.parent,
        )
        for row in cache.catalog.conversations()
    ]


def raw(cache: Cache, named: Named) -> bytes:
    if isinstance(named, NamedRecord):
        return named.record.data
    if isinstance(named, NamedConversation):
        return b"".join(named.version.export())
    if isinstance(named, Commit):
        raise InvalidArgument("A snapshot has no raw bytes.", "Name a record, an artifact or a conversation.")
    data = cache.repository.artifact(named.id, cache.contents)
    if data is None:
        raise StoreDamaged(f"The artifact {named.id} is missing.")
    return data


def show(
    cache: Cache, named: Named, *, context: int, offset: int, limit: int | None, grep: str | None
) -> Window | Transcript | SnapshotInfo:
    if min(context, offset) < 0 or (limit is not None and limit < 1):
        raise InvalidArgument("The context and the offset must be 0 or more, and the limit 1 or more.")
    context, offset = min(context, _LARGEST_COUNT), min(offset, _LARGEST_COUNT)
    if isinstance(named, Commit):
        return describe(cache.repository, named, stat=True)
    if isinstance(named, NamedArtifact):
        size = limit if grep is not None else limit or windows.DEFAULT_WINDOW_BYTES
        window = _window(named.id, "artifact", raw(cache, named), offset, size, grep)
        seen = named.observation or cache.repository.observation(cache.catalog.newest_observation(named.id))
        return replace(window, observation=_observation(seen) if seen else None)
    if isinstance(named, NamedRecord):
        window = _window(named.id, "record", _record_text(named), offset, limit, grep)
        return _record(cache, named, window, context)
    if offset or limit or grep is not None:
        markdown = "".join(as_markdown(*named)).encode()
        return _window(named.conversation.id, "conversation", markdown, offset, limit, grep)
    return _transcript(named)


def _window(name: str, kind: str, data: bytes, offset: int, limit: int | None, grep: str | None) -> Window:
    matches = None
    if grep is None:
        start, end = windows.byte_range(data, offset, limit)
        truncated = end < len(data)
    else:
        start = end = 0
        matches, truncated = windows.matching_lines(data, grep, offset, limit or windows.DEFAULT_MATCHES)
    text = data[start:end].decode("utf-8", "replace")
    return Window(
        id=name,
        type=kind,
        untrusted=True,
        text=text,
        byte_start=start,
        byte_end=end,
        total_bytes=len(data),
        truncated=truncated,
        matches=matches,
    )


def _observation(seen: Observation) -> ObservationInfo:
    return ObservationInfo(
        seen.id,
        clock.iso(seen.time),
        seen.host,
        seen.agent,
        seen.session,
        seen.call,
        seen.tool,
        seen.arguments,
        seen.error,
    )


def _record_text(named: NamedRecord) -> bytes:
    events = parser(named.location.agent)(named.record).events
    return EVENT_SEPARATOR.join(event.text for event in events).encode() if events else named.record.data


def _record(cache: Cache, named: NamedRecord, window: Window, context: int) -> Window:
    location, record = named.location, named.record
    first = next(iter(messages_of(location.agent, [record])), None)
    window = replace(
        window,
        conversation=location.conversation,
        agent=location.agent,
        speaker=first.speaker if first else None,
        time=first.time if first else None,
        source=Citation.of(record.data, *location.cite(record)),
    )
    conversation = cache.contents.conversation(location.conversation) if context else None
    if conversation is None:
        return window
    version = conversation.versions[location.version]
    before, after = (list(islice(_neighbours(version, named, step), context)) for step in (-1, 1))
    return replace(
        window, before=messages_of(location.agent, reversed(before)), after=messages_of(location.agent, after)
    )


def _neighbours(version: Version, named: NamedRecord, step: int) -> Iterator[Record]:
    """The records with events on one side of the named one, nearest first."""
    parse, lines, names = parser(named.location.agent), version.first_lines(), list(version.files)
    for name in names[names.index(named.location.chunk) :: step]:
        for record in version.chunk(name).records()[::step]:
            is_beyond = name != named.location.chunk or (record.start - named.record.start) * step > 0
            if is_beyond and parse(record).events:
                yield record if record.line is None else replace(record, line=lines[name] + record.line)


def _transcript(named: NamedConversation) -> Transcript:
    conversation, version = named
    return Transcript(
        id=conversation.id,
        agent=conversation.node.agent,
        title=version.title,
        version=version.id,
        versions=[each.id for each in reversed(conversation.newest_first)],
        sources=sorted({source.path for source in conversation.node.sources} - {""}),
        untrusted=True,
        messages=messages_of(conversation.node.agent, version.records()),
    )
