"""Summaries without a model: an episode from a run of events, and a node from its children.

Nothing here looks beyond its own input. A store-wide statistic would change every node on each add.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from lattice.sources.model import Event
from lattice.text.words import STOP_WORDS
from objects_format.derived import Summary
from objects_format.layout import SLOT_MILLISECONDS

EPISODE_EVENTS = 24
"""An episode this long ends at the next thing that the user says, and one thrice as long ends anyway."""

_EPISODE_TERMS, _NODE_TERMS, _ENTITIES, _LINES = 24, 64, 6, 2
_LINE_CHARACTERS = 120
_READ_CHARACTERS = 2000
_WORD = re.compile(r"[^\W\d_]{3,24}")
_ENTITY = re.compile(r"`([\w./-]{3,60})`")

Placed = tuple[str, Event]
"""An event behind the id of its record."""


def episodes(events: Sequence[Placed]) -> list[Summary]:
    dated = [placed for placed in events if placed[1].time is not None]
    undated = [placed for placed in events if placed[1].time is None]
    return [_summarise(run) for part in (dated, undated) for run in _runs(part)]


def _runs(events: list[Placed]) -> Iterator[list[Placed]]:
    run: list[Placed] = []
    for record, event in events:
        if run and record != run[-1][0] and _begins_anew(event, run):
            yield run
            run = []
        run.append((record, event))
    if run:
        yield run


def _begins_anew(event: Event, run: list[Placed]) -> bool:
    if (event.time or 0) // SLOT_MILLISECONDS != (run[0][1].time or 0) // SLOT_MILLISECONDS:
        return True
    return len(run) >= EPISODE_EVENTS * (1 if event.role == "user" else 3)


def _summarise(run: list[Placed]) -> Summary:
    prose = [event for _, event in run if event.kind == "message" and event.role in ("user", "assistant")]
    terms, entities = _topics(tuple((e.role, e.text[:_READ_CHARACTERS], tuple(e.entities)) for e in prose))
    times = [event.time for _, event in run if event.time is not None]
    asked = [event for event in prose if event.role == "user"][:1]
    answered = [event for event in prose if event.role == "assistant"][-1:]
    return Summary(
        events=len(run),
        start=min(times, default=None),
        end=max(times, default=None),
        terms=dict(terms),
        entities=list(entities),
        lines=[one_line(event.text) for event in asked + answered],
        record=run[0][0],
    )


@lru_cache(maxsize=64)  # A rewrite of history meets a growing chunk's episodes again in each snapshot.
def _topics(messages: tuple[tuple[str, str, tuple[str, ...]], ...]) -> tuple[dict[str, int], dict[str, int]]:
    """The commonest terms and entities, from each message's role, text and declared entities."""
    terms: Counter[str] = Counter()
    entities: Counter[str] = Counter()
    for role, text, declared in messages:
        terms.update(_words(text) * 2 if role == "user" else _words(text))  # The user sets the topic.
        entities.update({*declared, *_ENTITY.findall(text)})
    return _commonest(terms, _EPISODE_TERMS), _commonest(entities, _ENTITIES)


@lru_cache(maxsize=64)  # And the messages of its last episode, which is never the same twice.
def _words(text: str) -> tuple[str, ...]:
    return tuple(set(_WORD.findall(text.lower())) - STOP_WORDS)


def combine(children: Iterable[Summary]) -> Summary:
    """A node over its children, whatever their order."""
    children = sorted(children, key=lambda child: (-child.events, child.lines, child.entities))
    return Summary(
        events=sum(child.events for child in children),
        episodes=sum(child.episodes for child in children),
        start=min((child.start for child in children if child.start is not None), default=None),
        end=max((child.end for child in children if child.end is not None), default=None),
        terms=_commonest(_total_terms(children), _NODE_TERMS) if len(children) > 1 else children[0].terms,
        entities=list(_commonest(Counter(name for child in children for name in child.entities), _ENTITIES)),
        lines=list(dict.fromkeys(child.lines[0] for child in children if child.lines))[:_LINES],
    )


def _total_terms(children: list[Summary]) -> dict[str, int]:
    total = dict(children[0].terms)
    for child in children[1:]:
        for term, count in child.terms.items():
            total[term] = total.get(term, 0) + count
    return total


def one_line(text: str, characters: int = _LINE_CHARACTERS) -> str:
    line = " ".join(text[: 4 * characters].split())
    return line if len(line) <= characters else line[: characters - 1] + "…"


def _commonest(counts: dict[str, int], limit: int) -> dict[str, int]:
    """Between equally common words the longer wins: it is likelier to be the rarer."""
    floor = sorted(counts.values())[-limit] if len(counts) > limit else 0
    ranked = sorted([(-count, -len(word), word) for word, count in counts.items() if count >= floor])
    return {word: -count for count, _, word in ranked[:limit]}
