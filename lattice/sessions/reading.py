"""A conversation for a person to read: a page of its steps, and the outline of its prompts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.tables.events import Events
from lattice.errors import InvalidArgument, NameNotFound
from lattice.history.names import (
    NamedArtifact,
    NamedConversation,
    NamedRecord,
    conversation_of,
    records_beginning,
    resolve,
    resolve_conversation,
    resolve_within_conversation,
)
from lattice.sessions.images import Image, images_in
from lattice.sessions.paging import EventPlace, paginate, read_records, records_from
from lattice.sessions.steps import Step, one_line, steps_of
from lattice.sessions.subagents import Subagent, link_subagents, subagents_of
from lattice.sources.messages import Message, messages_of
from lattice.store.versions import Version
from objects_format.framing import Record
from objects_format.ids import content_id


class ConversationPage(Struct, frozen=True, kw_only=True):
    """Page `number` of a conversation's `pages`, counted from 1. `versions` lists all, oldest first."""

    id: str
    agent: str
    title: str
    session: str | None
    cwd: str | None
    parent: str | None
    sources: list[str]
    version: str
    versions: list[str]
    subagents: list[Subagent]
    number: int
    pages: int
    redacted: bool
    steps: list[Step]


class Prompt(Struct, frozen=True):
    """The start of something that the person typed. `id` is its record's, which is on `page`."""

    id: str
    time: str | None
    text: str
    page: int
    abandoned: bool


def read_page(
    cache: Cache, name: str, number: int | None, size: int | None, prefer: str | None = None
) -> ConversationPage:
    """Returns a page of about `size` messages: page `number`, or else the one that has the record `name`."""
    target = resolve_within_conversation(cache, name) if prefer is None else _record(cache, name, prefer)
    named = conversation_of(cache, target)
    conversation, version = named.conversation, named.version
    pages = paginate(cache, named, _checked(size))
    if number is None:
        number = _page_holding(pages, target) if isinstance(target, NamedRecord) else 1
    if not 1 <= number <= len(pages):
        raise InvalidArgument(f"There is no page {number}.", f"The pages go from 1 to {len(pages)}.")
    agent, cwd = conversation.node.agent, version.manifest.cwd
    subagents = subagents_of(cache, conversation.id)
    steps: list[Step] = []
    records: list[Record] = []
    for recording, events in _by_version(named, pages[number - 1]):
        around = records_from(recording, events)
        messages = _messages(cache, named, recording, read_records(recording, events))
        steps += steps_of(agent, around, messages, cwd)
        records += around
    link_subagents(steps, records, subagents)
    return ConversationPage(
        id=conversation.id,
        agent=agent,
        title=version.title,
        session=conversation.node.session,
        cwd=cwd,
        parent=conversation.node.parent,
        sources=sorted({source.path for source in conversation.node.sources} - {""}),
        version=version.id,
        versions=[each.id for each in reversed(conversation.newest_first)],
        subagents=subagents,
        number=number,
        pages=len(pages),
        redacted=any(
            message.redacted for step in steps for message in (step.message, step.result) if message
        ),
        steps=steps,
    )


def outline(cache: Cache, name: str, size: int | None) -> list[Prompt]:
    """Returns a conversation's prompts, each with the number of its page of `size` messages."""
    named = resolve_conversation(cache, name)
    pages = paginate(cache, named, _checked(size))
    numbers = {event.record: number for number, page in enumerate(pages, 1) for event in page}
    prompts = []
    for version, events in _by_version(named, [event for page in pages for event in page if event.is_prompt]):
        records = list(read_records(version, events))
        messages = reversed(_messages(cache, named, version, records))
        typed = {message.id: message for message in messages if message.role == "user"}
        for place, record in zip(dict.fromkeys(event.record for event in events), records, strict=True):
            if said := typed.get(content_id(record.data)):
                prompts.append(
                    Prompt(said.id, said.time, one_line(said.text), numbers[place], said.abandoned)
                )
    return prompts


def images(cache: Cache, name: str) -> list[Image]:
    """Returns the images that a record holds."""
    return images_in(_record(cache, name, "").record.data)


def _record(cache: Cache, name: str, prefer: str) -> NamedRecord:
    """Returns a record, in a conversation whose id begins with `prefer` if one of those holds it."""
    named = resolve(cache, name)
    if isinstance(named, NamedRecord) and named.location.conversation.startswith(prefer):
        return named
    # An artifact has the id of a record with the same bytes.
    places = (
        list(records_beginning(cache, named.id)) if isinstance(named, NamedRecord | NamedArtifact) else []
    )
    if not places:
        raise NameNotFound(f"No record is named {name!r}.")
    return next((each for each in places if each.location.conversation.startswith(prefer)), places[0])


def _checked(size: int | None) -> int | None:
    if size is not None and size < 1:
        raise InvalidArgument("A page must have room for 1 message or more.")
    return size


def _page_holding(pages: Sequence[Sequence[EventPlace]], named: NamedRecord) -> int:
    """Returns the page that a record is on, or would be on if it had any events."""
    version, place = named.location.version, (named.location.chunk, named.record.start)
    for number, page in enumerate(pages, 1):
        if any(event.version == version and (event.chunk, event.start) >= place for event in page):
            return number
    return len(pages)


def _by_version(
    named: NamedConversation, events: Iterable[EventPlace]
) -> Iterator[tuple[Version, list[EventPlace]]]:
    for version, in_version in groupby(events, attrgetter("version")):
        yield named.conversation.versions[version], list(in_version)


def _messages(
    cache: Cache, named: NamedConversation, version: Version, records: Iterable[Record]
) -> list[Message]:
    conversation = named.conversation
    is_abandoned = cache.table(Events).abandoned_in(conversation.id, version.id)
    return messages_of(
        conversation.node.agent, records, is_subagent=conversation.is_subagent, is_abandoned=is_abandoned
    )
