"""The inverted index, on tantivy: a document for each passage of each distinct text.

Documents are only ever added. tantivy keeps deleted ones in its files and its statistics, which
would both retain removed text and make rankings depend on the store's past.
"""

import math
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import cast

import tantivy
from msgspec import Struct
from tantivy import Occur, Query

from lattice.cache.terms import name_analyzer, word_analyzer

WORDS, NAMES, FEATURES = "words", "names", "features"
QUOTED = "quoted"
"""The words of lattice's own replies. They are kept apart, since only a search for a phrase reads them."""
PRIOR, NORM = "prior", "norm"

_FEW_KEYS, _PASSAGES_PER_KEY = 200, 200
"""tantivy's query for a set costs as much as so many lookups, and one more for so many passages."""

_PASSAGES_PER_SPARE_HIT = 1000
"""Too few hits mean scoring everything again, so a larger index is asked for more to spare."""

_WRITER_BYTES = 40_000_000
_WEIGHT_SCALE = 8
"""tantivy multiplies a score by log2(2 + value), which is never under 1; so weights are scaled up."""

_THOUSANDTHS = 1000
"""Scores are rounded, since sums of floats differ in their last bits with the order of the segments."""


class Passage(Struct, array_like=True, gc=False):
    """`prior` and `norm`, between 1/8 and 1, weigh its scores in the `WORDS` and `FEATURES` fields."""

    start: int
    words: str
    names: str
    prior: float
    features: str = ""
    norm: float = 1.0
    field: str = WORDS


class PassageHit(Struct, gc=False):
    """The passage at `start` of the text `key`."""

    key: int
    start: int
    score: float


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True).add_integer_field("start", fast=True)
    builder.add_integer_field(PRIOR, fast=True).add_integer_field(NORM, fast=True)
    builder.add_text_field(WORDS, tokenizer_name=WORDS, index_option="freq")
    builder.add_text_field(QUOTED, tokenizer_name=WORDS, index_option="basic")
    builder.add_text_field(NAMES, tokenizer_name=NAMES, index_option="basic")
    builder.add_text_field(FEATURES, tokenizer_name="whitespace", index_option="basic")
    return builder.build()


class TextIndex:
    def __init__(self, folder: Path, *, create: bool = False) -> None:
        if create:
            folder.mkdir()
        self._index = tantivy.Index(_schema(), str(folder)) if create else tantivy.Index.open(str(folder))
        self._index.config_reader("manual")
        self._schema = self._index.schema
        self._searcher = self._index.searcher()

    def reload(self) -> None:
        self._index.reload()
        self._searcher = self._index.searcher()

    def __len__(self) -> int:
        return self._searcher.num_docs

    @contextmanager
    def appending(self, threads: int) -> Iterator["Appender"]:
        appender = Appender(self._index, threads)
        try:
            yield appender
            appender.commit()
        finally:
            appender.close()
        self.reload()

    def frequency(self, term: str, field: str = WORDS) -> int:
        return self._searcher.doc_freq(field, term)

    def words_beginning(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        """The commonest, each with the number of passages that have it."""
        return self._searcher.terms_with_prefix(WORDS, prefix, limit=limit)

    def term(self, term: str, field: str = WORDS) -> Query:
        return Query.term_query(self._schema, field, term, "freq" if field == WORDS else "basic")

    def pattern(self, pattern: str, field: str = WORDS) -> Query:
        return Query.regex_query(self._schema, field, pattern)

    def within(self, query: Query, keys: Collection[int] | None) -> Query:
        return query if keys is None else all_of([query, self.members(keys)])

    def members(self, keys: Collection[int]) -> Query:
        """Matches the passages of these texts, and adds nothing to a score."""
        if len(keys) > _FEW_KEYS + len(self) // _PASSAGES_PER_KEY:
            members = Query.term_set_query(self._schema, "key", list(keys))
        else:
            members = any_of(Query.term_query(self._schema, "key", key, "basic") for key in keys)
        return Query.const_score_query(members, 0.0)

    def all_matches(self, query: Query) -> list[PassageHit]:
        limit = 1024
        while len(hits := self._hits(query, limit, None)) == limit:
            limit *= 16
        return [PassageHit(key, start, -rank / _THOUSANDTHS) for rank, key, start in hits]

    def best(self, query: Query, count: int, weight: str) -> list[PassageHit]:
        """The best passage of each of the best `count` texts. Ties go by key, never by order of indexing."""
        limit = count + count // 4 + 8 + len(self) // _PASSAGES_PER_SPARE_HIT
        while True:
            hits = sorted(self._hits(query, limit, weight))
            exhausted = len(hits) < limit
            if not exhausted:  # More with the lowest score may lie beyond the limit.
                del hits[bisect_left(hits, hits[-1][:1]) :]
            best: dict[int, PassageHit] = {}
            for rank, key, start in hits:
                if len(best) == count:
                    break
                if key not in best:
                    best[key] = PassageHit(key, start, -rank / _THOUSANDTHS)
            if exhausted or len(best) == count:
                return list(best.values())
            limit *= 4

    def _hits(self, query: Query, limit: int, weight: str | None) -> list[tuple[int, int, int]]:
        """Each with its score negated and in thousandths, its key and its start, so the best sorts first."""
        hits = self._searcher.search(
            query, max(1, min(limit, len(self))), count=False, weight_by_field=weight
        ).hits
        addresses = [address for _, address in hits]
        keys, starts = (
            cast(list[int], self._searcher.fast_field_values(f, addresses)) for f in ("key", "start")
        )
        scale = -_THOUSANDTHS / (_WEIGHT_SCALE if weight else 1)
        return list(zip([round(score * scale) for score, _ in hits], keys, starts, strict=True))


class Appender:
    """Opens tantivy's writer, which is slow to start and to commit, only if there is something to add."""

    def __init__(self, index: tantivy.Index, threads: int) -> None:
        self._index = index
        self._threads = threads
        self._writer: tantivy.IndexWriter | None = None

    def add(self, key: int, passage: Passage) -> None:
        if self._writer is None:
            self._index.register_tokenizer(WORDS, word_analyzer())
            self._index.register_tokenizer(NAMES, name_analyzer())
            self._writer = self._index.writer(_WRITER_BYTES * self._threads, self._threads)
        document = tantivy.Document()
        document.add_integer("key", key)
        document.add_integer("start", passage.start)
        document.add_integer(PRIOR, _stored_weight(passage.prior))
        document.add_integer(NORM, _stored_weight(passage.norm))
        document.add_text(passage.field, passage.words)
        if passage.names:
            document.add_text(NAMES, passage.names)
        if passage.features:
            document.add_text(FEATURES, passage.features)
        self._writer.add_document(document)

    def commit(self) -> None:
        if self._writer:
            self._writer.commit()

    def close(self) -> None:
        if self._writer:
            self._writer.wait_merging_threads()


@cache
def _stored_weight(weight: float) -> int:
    return round(math.pow(2, max(1.0, weight * _WEIGHT_SCALE))) - 2


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])
