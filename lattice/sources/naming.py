"""Makes a `Log` from its metadata, and gives an identity to logs that have none of their own."""

from collections.abc import Iterable

from lattice.sources.adapter import LogMetadata
from lattice.sources.model import Log
from lattice.sources.registry import adapter
from lattice.sources.values import printable
from objects_format.framing import Piece, Record

Identity = tuple[bytes | str, ...]


def stem(name: str) -> str:
    """Returns a file's name less its extension and compression, which can change while the log does not."""
    name = printable(name).removesuffix(".zst").removesuffix(".gz")
    return name.rpartition(".")[0] or name


def identity_from_first_message(agent: str, name: str, records: Iterable[Record]) -> Identity:
    """Returns the name and the first record in which someone speaks, or nothing if no one does.

    The very first record would not do: many logs share their system prompt.
    """
    parse = adapter(agent).parse_safely  # Without the agent's own injected marks, which may grow.
    for record in records:
        if any(event.role != "system" for event in parse(record).events):
            return (name, record.data)
    return ()


def records_of(pieces: Iterable[Piece]) -> list[Record]:
    """Returns the pieces that are records, without the framing."""
    return [
        Record(piece.data, pointer=piece.pointer, hint=piece.hint) for piece in pieces if not piece.framing
    ]


def new_log(
    agent: str,
    metadata: LogMetadata,
    identity: Identity = (),
    *,
    lines: Iterable[bytes] | None = None,
    pieces: Iterable[Piece] = (),
) -> Log:
    """Builds a log from its metadata and its body. `identity` is used if the metadata has none."""
    return Log(
        agent=agent,
        identity=metadata.identity or identity,
        lines=lines,
        pieces=pieces,
        title=metadata.title,
        cwd=metadata.cwd,
        session=metadata.session,
        parent=metadata.parent,
        forked_from=metadata.forked_from,
        project_hash=metadata.project_hash,
    )
