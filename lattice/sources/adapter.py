"""The interface that every format implements."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from lattice.sources.model import Parsed
from lattice.sources.values import Fields
from objects_format.framing import Record

EACH = "*"


class LogMetadata(Struct, frozen=True, kw_only=True):
    """What a log says about itself. The fields are those of `Log`.

    With no `identity`, the reader makes one from the file's name and the log's records.
    """

    identity: tuple[str, ...] = ()
    title: str | None = None
    cwd: str | None = None
    session: str | None = None
    parent: tuple[str, ...] | None = None
    project_hash: str | None = None
    warning: str | None = None


class Layout(Struct, frozen=True):
    """Where a JSON document keeps its messages: a path of keys, with `EACH` for every member.

    `extras` are top-level members that are messages too, if they are objects. `refusal` is why a
    document that is this format's cannot be read.
    """

    messages: tuple[str, ...]
    heading: LogMetadata
    extras: tuple[str, ...] = ()
    refusal: str | None = None


class Adapter(Struct, frozen=True):
    """A format: how to read one record, and how to know its logs.

    - `parse` is a pure function of one record. It may raise `Malformed`.
    - `claims` says whether a line is this format's. The first line that anyone claims decides.
    - `describe` gets such a log's name, less its extension, and its opening lines, which it may go
      through more than once.
    - `layout` gets a decoded JSON document, and returns None unless it is one of this format's.
    """

    parse: Callable[[Record], Parsed]
    claims: Callable[[Fields], bool] = lambda record: False
    describe: Callable[[str, Iterable[Fields]], LogMetadata] = lambda name, opening: LogMetadata()
    layout: Callable[[Fields], Layout | None] = lambda document: None


def known_as(session: str | None) -> tuple[str, ...]:
    return (session,) if session else ()
