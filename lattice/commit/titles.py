"""Picks a chunk's candidates for the title of its conversation. `Outline.title` chooses among them."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from lattice.commit.episodes import one_line
from lattice.sources.model import Event, Parsed
from lattice.text.titles import name_or_none, request_or_none, without_tags

_TITLE_CHARACTERS = 80


class Titles(Struct, frozen=True):
    """The fields of these names in `ChunkIndex`."""

    name: str | None
    title: str | None
    opening: str | None
    fallback: str | None


def titles_in(parses: Sequence[Parsed], events: Iterable[Event]) -> Titles:
    """Returns the candidates among a chunk's records, and among those of its events that are evidence."""
    here = {None, *(parsed.place.id for parsed in parses if parsed.place)}
    declared = [parsed for parsed in reversed(parses) if parsed.title and parsed.title_of in here]
    messages = [event for event in events if event.kind == "message" and not event.is_command]
    requests = [event.text for event in messages if event.role == "user" or event.is_task]
    opening = _first(map(request_or_none, requests))
    replies = (event.text for event in messages if event.role == "assistant")
    return Titles(
        name=_first(parsed.title for parsed in declared if parsed.is_title_by_person),
        title=_first(name_or_none(parsed.title) for parsed in declared if not parsed.is_title_by_person),
        opening=opening,
        fallback=None if opening else _first(map(without_tags, [*requests, *replies])),
    )


def _first(texts: Iterable[str | None]) -> str | None:
    return next(filter(None, (one_line(text, _TITLE_CHARACTERS) for text in texts if text)), None)
