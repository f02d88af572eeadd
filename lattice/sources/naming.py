"""Makes a `Log` from a heading, and gives an identity to logs that have none of their own."""

from collections.abc import Iterable

from lattice.sources.adapter import LogMetadata
from lattice.sources.model import Log
from lattice.sources.registry import parser
from lattice.sources.speech import tables_for_ids
from objects_format.framing import Piece, Record

Identity = tuple[bytes | str, ...]


def stem(name: str) -> str:
    """A file's name less its extension and its compression, which can change while the log does not."""
    name = name.encode(errors="replace").decode().removesuffix(".zst").removesuffix(".gz")
    return name.rpartition(".")[0] or name


def by_opening(agent: str, name: str, records: Iterable[Record]) -> Identity:
    """The name and the first record in which someone speaks: many logs share their system prompt."""
    parse = parser(agent)
    with tables_for_ids():
        for record in records:
            if any(event.role != "system" for event in parse(record).events):
                return (name, record.data)
    return ()


def records_of(pieces: Iterable[Piece]) -> list[Record]:
    return [Record(p.data, pointer=p.pointer, hint=p.hint) for p in pieces if not p.framing]


def new_log(
    agent: str,
    heading: LogMetadata,
    identity: Identity = (),
    *,
    lines: Iterable[bytes] | None = None,
    pieces: Iterable[Piece] = (),
) -> Log:
    return Log(
        agent=agent,
        identity=heading.identity or identity,
        lines=lines,
        pieces=pieces,
        title=heading.title,
        cwd=heading.cwd,
        session=heading.session,
        parent=heading.parent,
        project_hash=heading.project_hash,
    )
