"""Finds the messages on either side of a place in a conversation, for `show --context`."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.cache.tables.chunks import Location
from lattice.cache.tables.events import Events
from lattice.sources.messages import Message, messages_of
from lattice.sources.registry import parser
from lattice.store.versions import Version
from objects_format.framing import Record


def neighbours(
    cache: Cache, location: Location, count: int, *, before: int, after: int
) -> tuple[list[Message], list[Message]]:
    """Returns the messages of `count` records before the chunk's offset `before`, and of as many after."""
    conversation = cache.contents.conversation(location.conversation) if count else None
    if conversation is None:
        return [], []
    version = conversation.versions[location.version]
    is_abandoned = cache.table(Events).abandoned_in(location.conversation, location.version)

    def messages(start: int, step: int) -> list[Message]:
        records = list(islice(_records_beyond(version, location, start, step), count))[::step]
        return messages_of(
            location.agent, records, is_subagent=location.is_subagent, is_abandoned=is_abandoned
        )

    return messages(before, -1), messages(after, 1)


def _records_beyond(version: Version, location: Location, start: int, step: int) -> Iterator[Record]:
    """Yields the records with events beyond the offset `start` in a chunk, nearest first.

    `step` is 1 to go forward and -1 to go back.
    """
    parse = parser(location.agent)
    lines = version.first_lines()
    names = list(version.files)
    for name in names[names.index(location.chunk) :: step]:
        for record in version.chunk(name).records()[::step]:
            is_beyond = name != location.chunk or (record.start - start) * step > 0
            if is_beyond and parse(record).events:
                yield record if record.line is None else replace(record, line=lines[name] + record.line)
