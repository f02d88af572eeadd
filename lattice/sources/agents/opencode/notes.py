"""Records for what OpenCode keeps beside a message's parts: the model that wrote them, and an undo.

A message's own row changes as its reply streams, so it is framing, which no adapter reads.
"""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from lattice.sources.containers import rows
from lattice.sources.values import Fields, dig, string
from objects_format.framing import Piece

UNDONE_FROM = "undone-from"
UNDONE_TO = "undone-to"


class Message(Struct, frozen=True):
    """A message's id, its own members, and the pieces that it is stored as."""

    id: str
    members: Fields
    pieces: list[Piece]


def with_notes(messages: Iterable[Message], revert: object) -> Iterator[Piece]:
    """Yields the messages' pieces, with a note wherever the model changes and around those undone.

    `revert` is the session's member of that name. The next prompt deletes the messages that it covers.
    """
    model = None
    is_undone = False
    for message in messages:
        if message.id == dig(revert, "messageID"):
            is_undone = True
            yield from _note(type=UNDONE_FROM)
        if (used := string(message.members.get("modelID"))) and used != model:
            model = used
            yield from _note(type="model", modelID=model)
        yield from message.pieces
    if is_undone:
        yield from _note(type=UNDONE_TO)


def _note(**members: str) -> Iterator[Piece]:
    return rows.record(rows.encode(members))
