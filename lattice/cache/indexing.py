"""Turns texts into passages, and adds each distinct text to the index once."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

from msgspec import Struct

from lattice.cache.catalog import Catalog
from lattice.cache.embedders.registry import load_embedder
from lattice.cache.parsed import ParsedChunk, ParsedEvent, is_prose, labels
from lattice.cache.tables.events import Events
from lattice.cache.tables.observations import Artifacts
from lattice.cache.tables.vectors import VectorRow, Vectors
from lattice.cache.terms import distinct_words, for_index, snake_case_names, stems_in, without_line_numbers
from lattice.cache.textindex import MESSAGE, QUOTED, REPEATED, STEMS, Appender, Passage
from lattice.sources.model import Event
from lattice.text.passages import passages, readable, short_passages, without_colour

# What a match is worth, against 1 for a match in prose.
_THINKING_PRIOR = 0.7
_TOOL_PRIOR = 0.5
_INJECTED_PRIOR = 0.4

# A longer passage has more words by chance, so a match in it is worth a little less.
_SHORTEST_COUNTED = 20
_LENGTH_POWER = 0.1


class IndexedText(Struct, array_like=True, gc=False):
    """One distinct text, ready to index."""

    passages: list[Passage]
    vectors: list[VectorRow] = []


def extract_texts(chunk: ParsedChunk, embedder: str, known: Container[int]) -> dict[int, IndexedText]:
    """Returns each distinct text of a chunk, by its key, but for those that are `known` to the index."""
    texts: dict[int, IndexedText] = {}
    for parsed in chunk.events:
        if parsed.key not in texts and parsed.key not in known:
            texts[parsed.key] = _event_text(parsed, embedder)
    return texts


def artifact_passages(data: bytes) -> Iterator[Passage]:
    return _word_sets(data, "", _TOOL_PRIOR)


def _event_text(parsed: ParsedEvent, embedder: str) -> IndexedText:
    event = parsed.event
    data = event.text.encode()
    if parsed.indexed.own:
        # A call to lattice or its reply is no evidence, so it goes to a field that is never ranked.
        quoted = _word_sets(data, "", _TOOL_PRIOR)
        return IndexedText([Passage(part.start, part.words, "", part.prior, field=QUOTED) for part in quoted])
    if is_prose(event.role, event.kind):
        return _prose(parsed.key, data, labels(event), embedder)
    return IndexedText(list(_word_sets(data, labels(event), _prior(event))))


def _prior(event: Event) -> float:
    if event.role == "system":
        return _INJECTED_PRIOR
    return _THINKING_PRIOR if event.kind == "thinking" else _TOOL_PRIOR


def _word_sets(data: bytes, extra_words: str, prior: float, mark: str = "") -> Iterator[Passage]:
    """Yields passages that have each word once. In a tool's output, repeats mean little and cost much."""
    for start, part in passages(data):
        words = distinct_words(without_line_numbers(without_colour(part)))
        if extra_words:
            words |= distinct_words(extra_words.encode())
        joined = b" ".join(words)
        names = snake_case_names(words) if b"_" in joined else ""
        yield Passage(start, for_index(joined), f"{names} {mark}" if mark else names, prior)


def _prose(key: int, data: bytes, extra_words: str, embedder: str) -> IndexedText:
    """Returns a message's long passages, and its short ones with their embeddings if there is a model."""
    text = IndexedText(list(_word_sets(data, extra_words, 1.0, MESSAGE)), [])
    model = load_embedder(embedder)
    for start, part in short_passages(data):
        content = f"{readable(part)} {extra_words}".rstrip()
        text.passages.append(_short_passage(start, content))
        if model:
            text.vectors.append(VectorRow(key, start, model.embed(content)))
    return text


def _short_passage(start: int, content: str) -> Passage:
    counts = Counter(stems_in(content.encode()))
    repeated = [stem + REPEATED for stem, count in counts.items() if count > 1]
    prior = (_SHORTEST_COUNTED / (_SHORTEST_COUNTED + counts.total())) ** _LENGTH_POWER
    return Passage(start, " ".join([MESSAGE, *counts, *repeated]), "", round(prior, 2), field=STEMS)


class TextWriter:
    """Keeps the index in step with the catalog during one update.

    The index cannot be asked what it has been given but has not committed, so the catalog answers for it:
    a text is indexed if an event or an artifact has its key, or had it when the update began.
    """

    def __init__(self, catalog: Catalog, appender: Appender) -> None:
        self._events = catalog.table(Events)
        self._artifacts = catalog.table(Artifacts)
        self._vectors = catalog.table(Vectors)
        self._appender = appender
        self._index_was_empty = catalog.state().passages == 0
        self._added: set[int] = set()
        self._removed: set[int] = set()

    def __contains__(self, key: object) -> bool:
        """Whether the index has the text with this key."""
        return isinstance(key, int) and (key in self._added or self._was_indexed(key))

    def add(self, key: int, text: Iterable[Passage], vectors: Sequence[VectorRow] = ()) -> None:
        """Indexes a text unless the index has it. Call this before adding the rows that have its key."""
        if key in self:
            return
        self._added.add(key)
        for passage in text:
            self._appender.add(key, passage)
        if vectors:
            self._vectors.insert(vectors)

    def note_removed(self, keys: Iterable[int]) -> None:
        """Records that rows with these keys are leaving the catalog. Their texts stay in the index."""
        self._removed.update(keys)

    def has_stale_text(self) -> bool:
        """Whether the index holds a text that is no longer anywhere in the catalog."""
        return not all(self._is_in_catalog(key) for key in self._removed)

    def _was_indexed(self, key: int) -> bool:
        return not self._index_was_empty and (key in self._removed or self._is_in_catalog(key))

    def _is_in_catalog(self, key: int) -> bool:
        return self._events.has_text(key) or self._artifacts.has_text(key)
