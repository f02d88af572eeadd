"""`show`: returns a conversation, a snapshot, or part of the text of a record or an artifact."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.cache.parsed import is_prose
from lattice.cache.tables.chunks import Chunks
from lattice.cache.tables.events import Events
from lattice.cache.tables.results import Results
from lattice.citations import Citation
from lattice.errors import InvalidArgument
from lattice.history.log import SnapshotInfo, describe
from lattice.history.names import Named, NamedArtifact, NamedConversation, NamedRecord, numbered_records
from lattice.sessions import windows
from lattice.sessions.export import as_markdown
from lattice.sessions.neighbours import neighbours
from lattice.sessions.raw import artifact_blocks
from lattice.sources.messages import Message, messages_of, stream_messages
from lattice.sources.registry import parser
from lattice.store.snapshots import Commit
from lattice.store.versions import Version
from lattice.system import clock
from lattice.text.passages import EVENT_SEPARATOR, readable
from objects_format.content import Observation
from objects_format.framing import Record
from objects_format.ids import content_id
from objects_format.markers import has_marker

_LARGEST_COUNT = 2**62
"""More than any store holds, and still within what `islice` takes."""


class ObservationInfo(Struct, frozen=True):
    """The tool call that gave an artifact."""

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
    lines, `matches` holds them and `text` is empty. `truncated` says that more follows, and
    `redacted` that a marker stands in this part where a secret was. An artifact's `record` is its
    receipt or its copy in `conversation`.
    """

    id: str
    type: str
    untrusted: bool
    text: str
    byte_start: int
    byte_end: int
    total_bytes: int
    truncated: bool
    redacted: bool
    matches: list[windows.LineMatch] | None = None
    conversation: str | None = None
    record: str | None = None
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
    redacted: bool
    messages: list[Message]


def show(
    cache: Cache, named: Named, *, context: int, offset: int, limit: int | None, grep: str | None
) -> Window | Transcript | SnapshotInfo:
    """Returns what a name stands for: a snapshot's description, a whole conversation, or a window of text.

    With `grep`, `offset` and `limit` count matching lines, and otherwise bytes. `context` is the number of
    records to add on each side of a record or a tool call.
    """
    if min(context, offset) < 0 or (limit is not None and limit < 1):
        raise InvalidArgument("The context and the offset must be 0 or more, and the limit 1 or more.")
    context = min(context, _LARGEST_COUNT)
    offset = min(offset, _LARGEST_COUNT)
    limit = None if limit is None else min(limit, _LARGEST_COUNT)
    if isinstance(named, Commit):
        return describe(cache.repository, named, stat=True)
    if isinstance(named, NamedArtifact):
        size = limit if grep is not None else limit or windows.DEFAULT_WINDOW_BYTES
        blocks = artifact_blocks(cache.repository, named.id)
        return _artifact(cache, named, _window(named.id, "artifact", blocks, offset, size, grep), context)
    if isinstance(named, NamedRecord):
        text = _record_text(named.location.agent, named.record)
        return _record(cache, named, _window(named.id, "record", [text], offset, limit, grep), context)
    if not (offset or limit or grep is not None):
        return transcript(named)
    conversation = named.conversation
    markdown = as_markdown(named, named.messages())
    if grep is None:
        return _window(conversation.id, "conversation", markdown, offset, limit, None)
    size = sum(map(len, markdown))
    return _matches(conversation.id, "conversation", _grep_conversation(named, grep), offset, limit, size)


def _window(
    name: str, kind: str, blocks: Iterable[bytes], offset: int, limit: int | None, grep: str | None
) -> Window:
    """Returns a range of the text in `blocks`, or with `grep` a page of its matching lines."""
    if grep is not None:
        sizes: list[int] = []
        counted = _counting(blocks, sizes)
        window = _matches(name, kind, windows.matching_lines(counted, grep), offset, limit, 0)
        deque(counted, maxlen=0)  # The size, and an artifact's hash, need the rest too.
        return replace(window, total_bytes=sum(sizes))
    part = windows.excerpt(blocks, offset, limit)
    return Window(
        id=name,
        type=kind,
        untrusted=True,
        text=part.text,
        byte_start=part.start,
        byte_end=part.end,
        total_bytes=part.total,
        truncated=part.end < part.total,
        redacted=part.redacted,
    )


def _counting(blocks: Iterable[bytes], sizes: list[int]) -> Iterator[bytes]:
    """Yields the blocks, and appends their lengths to `sizes`."""
    for block in blocks:
        sizes.append(len(block))
        yield block


def _matches(
    name: str, kind: str, found: Iterable[windows.LineMatch], skip: int, limit: int | None, total_bytes: int
) -> Window:
    """Returns a window that holds one page of the matching lines."""
    matches, truncated = windows.page(found, skip, limit or windows.DEFAULT_MATCHES)
    return Window(
        id=name,
        type=kind,
        untrusted=True,
        text="",
        byte_start=0,
        byte_end=0,
        total_bytes=total_bytes,
        truncated=truncated,
        redacted=any(has_marker(match.text) for match in matches),
        matches=matches,
    )


def _grep_conversation(named: NamedConversation, text: str) -> Iterator[windows.LineMatch]:
    """Yields the lines of a conversation that have `text`.

    Each match has the number by which CONVERSATION:LINE opens its record.
    """

    def read(version: Version) -> Iterator[Record]:
        for number, record in numbered_records(version):
            yield replace(record, line=number)

    agent, is_subagent = named.conversation.node.agent, named.conversation.is_subagent
    recordings = (
        stream_messages(agent, partial(read, each), is_subagent=is_subagent) for each in named.recordings
    )
    for message in chain.from_iterable(recordings):
        data = message.text.encode()
        if text.lower() in readable(data).lower():  # Most messages need not be split into lines.
            for match in windows.matching_lines([data], text):
                yield replace(match, line=message.line, id=message.id)


def _observation_info(observation: Observation) -> ObservationInfo:
    return ObservationInfo(
        id=observation.id,
        time=clock.iso(observation.time),
        host=observation.host,
        agent=observation.agent,
        session=observation.session,
        call=observation.call,
        tool=observation.tool,
        arguments=observation.arguments,
        error=observation.error,
    )


def _record_text(agent: str, record: Record) -> bytes:
    """Returns the text of a record's events, or its raw bytes if it has none."""
    events = parser(agent)(record).events
    return EVENT_SEPARATOR.join(event.text for event in events).encode() if events else record.data


def _artifact(cache: Cache, named: NamedArtifact, window: Window, context: int) -> Window:
    """Returns an artifact's window with the call that gave it, and the messages around that call."""
    results, chunks, events = cache.table(Results), cache.table(Chunks), cache.table(Events)
    link = results.link(named.id, named.observation.id if named.observation else None)
    observation = named.observation or cache.repository.observation(link.observation)
    info = _observation_info(observation) if observation else None
    window = replace(window, observation=info, conversation=link.conversation, agent=link.agent)
    if result := results.position(link):
        location, start = chunks.locate(result.chunk), result.start
        record = cache.chunk(location.blob, location.spans).record_at(start, result.line)
        before, after = neighbours(cache, location, context, before=start, after=start)
        return replace(window, record=content_id(record.data), before=before, after=after)
    # The log names no such call, so only the time says where it was made.
    event = (
        events.last_before(link.conversation, observation.time) if link.conversation and observation else None
    )
    if event is None:
        return window
    location, start = chunks.locate(event.chunk), event.start
    before, after = neighbours(cache, location, context, before=start + 1, after=start)
    return replace(window, before=before, after=after)


def _record(cache: Cache, named: NamedRecord, window: Window, context: int) -> Window:
    """Returns a record's window with its speaker, its citation and the messages around it."""
    location, record = named.location, named.record
    first = next(iter(messages_of(location.agent, [record], is_subagent=location.is_subagent)), None)
    before, after = neighbours(cache, location, context, before=record.start, after=record.start)
    return replace(
        window,
        conversation=location.conversation,
        agent=location.agent,
        speaker=first.speaker if first else None,
        time=first.time if first else None,
        source=Citation.of(record.data, *location.cite(record)),
        before=before,
        after=after,
    )


def transcript(named: NamedConversation, *, dialogue: bool = False) -> Transcript:
    """Returns every message, or with `dialogue` only what the person and the agent said and let stand."""
    conversation, version = named.conversation, named.version
    messages = [
        message
        for message in named.messages()
        if not dialogue or (is_prose(message.role, message.kind) and not message.abandoned)
    ]
    return Transcript(
        id=conversation.id,
        agent=conversation.node.agent,
        title=version.title,
        version=version.id,
        versions=[each.id for each in reversed(conversation.newest_first)],
        sources=sorted({source.path for source in conversation.node.sources} - {""}),
        untrusted=True,
        redacted=any(message.redacted for message in messages),
        messages=messages,
    )
