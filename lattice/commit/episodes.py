"""Summaries without a model: an episode from a run of events, and a node from its children.

Nothing here looks beyond its own input. A store-wide statistic would change every node on each add.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from lattice.sources.model import Event
from lattice.text.words import STOP_WORDS
from objects_format.derived import Summary
from objects_format.layout import SLOT_MILLISECONDS

EPISODE_EVENTS = 24
"""An episode this long ends at the user's next event. At three times this length it ends at any event."""

# How many terms, entities and lines a summary keeps.
_EPISODE_TERMS = 24
_NODE_TERMS = 64
_ENTITIES = 6
_LINES = 2

_LINE_CHARACTERS = 120
_READ_CHARACTERS = 2000
_WORD = re.compile(r"[^\W\d_]{3,24}")
_ENTITY = re.compile(r"`([\w./-]{3,60})`")


class RecordEvent(Struct, frozen=True):
    """An event, and the id of the record that it came from."""

    record: str
    event: Event


def episodes(events: Sequence[RecordEvent]) -> list[Summary]:
    """Cuts a chunk's events into episodes and summarises each.

    Events without a time form their own episodes.
    """
    dated = [item for item in events if item.event.time is not None]
    undated = [item for item in events if item.event.time is None]
    return [_summarise(run) for run in (*_runs(dated), *_runs(undated))]


def _runs(events: list[RecordEvent]) -> Iterator[list[RecordEvent]]:
    """Yields the events of each episode. The events of one record are never parted."""
    run: list[RecordEvent] = []
    for item in events:
        if run and item.record != run[-1].record and _starts_episode(item.event, run):
            yield run
            run = []
        run.append(item)
    if run:
        yield run


def _starts_episode(event: Event, run: list[RecordEvent]) -> bool:
    """Returns whether `event` falls in another time slot than `run`, or `run` is long enough to end."""
    if _time_slot(event) != _time_slot(run[0].event):
        return True
    longest = EPISODE_EVENTS if event.role == "user" else 3 * EPISODE_EVENTS
    return len(run) >= longest


def _time_slot(event: Event) -> int:
    return (event.time or 0) // SLOT_MILLISECONDS


def _summarise(run: list[RecordEvent]) -> Summary:
    """Summarises one episode by its counts, its commonest words, its first prompt and its last reply."""
    events = [item.event for item in run]
    prose = [event for event in events if event.kind == "message" and event.role in ("user", "assistant")]
    messages = tuple((event.role, event.text[:_READ_CHARACTERS], tuple(event.entities)) for event in prose)
    terms, entities = _topics(messages)
    times = [event.time for event in events if event.time is not None]
    first_prompt = [event for event in prose if event.role == "user"][:1]
    last_reply = [event for event in prose if event.role == "assistant"][-1:]
    return Summary(
        events=len(run),
        start=min(times, default=None),
        end=max(times, default=None),
        terms=dict(terms),
        entities=list(entities),
        lines=[one_line(event.text) for event in first_prompt + last_reply],
        record=run[0].record,
    )


@lru_cache(maxsize=64)  # A rewrite of history meets a growing chunk's episodes again in each snapshot.
def _topics(messages: tuple[tuple[str, str, tuple[str, ...]], ...]) -> tuple[dict[str, int], dict[str, int]]:
    """Returns the commonest terms and entities, from each message's role, text and declared entities."""
    terms: Counter[str] = Counter()
    entities: Counter[str] = Counter()
    for role, text, declared in messages:
        terms.update(_words(text))
        if role == "user":  # The user sets the topic, so their words count twice.
            terms.update(_words(text))
        entities.update({*declared, *_ENTITY.findall(text)})
    return _commonest(terms, _EPISODE_TERMS), _commonest(entities, _ENTITIES)


@lru_cache(maxsize=64)  # The last episode differs in each snapshot, but most of its messages recur.
def _words(text: str) -> tuple[str, ...]:
    """Returns the distinct words of a text, in lower case and without stop words."""
    return tuple(set(_WORD.findall(text.lower())) - STOP_WORDS)


def combine(children: Iterable[Summary]) -> Summary:
    """Returns the summary of a node from those of its children. Their order does not matter."""
    children = sorted(children, key=lambda child: (-child.events, child.lines, child.entities))
    entities = Counter(name for child in children for name in child.entities)
    distinct_first_lines = dict.fromkeys(child.lines[0] for child in children if child.lines)
    return Summary(
        events=sum(child.events for child in children),
        episodes=sum(child.episodes for child in children),
        start=min((child.start for child in children if child.start is not None), default=None),
        end=max((child.end for child in children if child.end is not None), default=None),
        terms=_commonest(_total_terms(children), _NODE_TERMS) if len(children) > 1 else children[0].terms,
        entities=list(_commonest(entities, _ENTITIES)),
        lines=list(distinct_first_lines)[:_LINES],
    )


def _total_terms(children: list[Summary]) -> dict[str, int]:
    total = dict(children[0].terms)
    for child in children[1:]:
        for term, count in child.terms.items():
            total[term] = total.get(term, 0) + count
    return total


def one_line(text: str, characters: int = _LINE_CHARACTERS) -> str:
    """Returns the start of a text on one line, with an ellipsis if it is longer than `characters`."""
    line = " ".join(text[: 4 * characters].split())
    return line if len(line) <= characters else line[: characters - 1] + "…"


def _commonest(counts: dict[str, int], limit: int) -> dict[str, int]:
    """Returns the `limit` commonest words with their counts.

    Between equally common words the longer wins, since it is likelier to be specific.
    """
    # Only words that reach this count can be among the first `limit`, so the rest need no sorting.
    floor = sorted(counts.values())[-limit] if len(counts) > limit else 0
    ranked = sorted([(-count, -len(word), word) for word, count in counts.items() if count >= floor])
    return {word: -count for count, _, word in ranked[:limit]}
