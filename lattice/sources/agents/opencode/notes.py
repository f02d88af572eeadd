"""Keeps what OpenCode keeps beside a message's parts: the model that wrote them, and an undo.

A message's own row changes as its reply streams, so it is framing, which no adapter reads.
"""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from lattice.sources.containers import rows
from lattice.sources.values import Fields, dig, string
from objects_format.framing import Piece

UNDONE_FROM = "undone-from"
UNDONE_TO = "undone-to"
MODEL_HINT = " model="


class Message(Struct, frozen=True):
    """A message's id, its own members, and the pieces that it is stored as."""

    id: str
    members: Fields
    pieces: list[Piece]


def with_notes(messages: Iterable[Message], revert: object) -> Iterator[Piece]:
    """Yields the messages' pieces, each hinted with its model, and a note around those undone.

    `revert` is the session's member of that name. The next prompt deletes the messages that it covers.
    """
    is_undone = False
    for message in messages:
        if message.id == dig(revert, "messageID"):
            is_undone = True
            yield from _note(type=UNDONE_FROM)
        model = string(message.members.get("modelID"))
        for piece in message.pieces:
            yield replace(piece, hint=piece.hint + MODEL_HINT + model) if piece.hint and model else piece
    if is_undone:
        yield from _note(type=UNDONE_TO)


def _note(**members: str) -> Iterator[Piece]:
    return rows.record(rows.encode(members))
