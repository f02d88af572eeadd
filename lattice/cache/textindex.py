"""The inverted index, on tantivy: a document for each passage of each distinct text.

Every text is indexed as written, in long passages. A message is indexed a second time, by its stems and
in short passages, so that a question can be put to the prose alone.

Documents are only ever added. tantivy keeps deleted ones in its files and its statistics, which
would both retain removed text and make rankings depend on the store's past.
"""

import math
from bisect import bisect_left
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import cast

import tantivy
from msgspec import Struct
from tantivy import Occur, Query

from lattice.cache.failures import uses_index_files
from lattice.cache.terms import name_analyzer, word_analyzer

# The text fields.
WORDS = "words"
NAMES = "names"
"""Whole snake_case names."""
STEMS = "stems"
"""The stems of a message's short passage."""
QUOTED = "quoted"
"""The words of lattice's own replies. They are kept apart, since only a search for a phrase reads them."""

MESSAGE = "*"
"""A term that marks the passages of a message: in `STEMS` the short ones, and in `NAMES` the long ones."""
REPEATED = "+"
"""A stem that occurs more than once in a passage is also indexed with this after it."""

_PRIOR = "prior"
_SHORT_KEY = "short_key"
_SHORT_KEY_MASK = 0xFFFF_FFFF
"""Texts are looked up by these bits of their keys, since an index of whole keys would be a tenth of all."""

# tantivy's query for a set of keys costs as much as 200 single lookups, plus one for every 200 passages.
_SET_QUERY_LOOKUPS = 200
_PASSAGES_PER_LOOKUP = 200

_PASSAGES_PER_SPARE_HIT = 1000
"""Fetch one extra hit for every 1,000 passages, since too few hits mean repeating the query."""

_WRITER_BYTES = 40_000_000
_WEIGHT_SCALE = 8
"""tantivy multiplies a score by log2(2 + value), which is never under 1; so weights are scaled up."""

_THOUSANDTHS = 1000
"""Scores are rounded, since sums of floats differ in their last bits with the order of the segments."""


class Passage(Struct, array_like=True, gc=False):
    """The part of a text that begins at offset `start`, as a document of the index.

    `words` go to `field`. `prior`, between 1/8 and 1, multiplies its scores.
    """

    start: int
    words: str
    names: str
    prior: float
    field: str = WORDS


class PassageHit(Struct, gc=False):
    """The passage at `start` of the text `key`."""

    key: int
    start: int
    score: float


_RawHit = tuple[int, int, int]
"""A rank, a key and a start. The rank is the score in thousandths, negated, so the best hit sorts first."""


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", fast=True).add_integer_field("start", fast=True)
    builder.add_integer_field(_PRIOR, fast=True).add_integer_field(_SHORT_KEY, indexed=True)
    builder.add_text_field(WORDS, tokenizer_name=WORDS, index_option="basic")
    builder.add_text_field(QUOTED, tokenizer_name=WORDS, index_option="basic")
    builder.add_text_field(NAMES, tokenizer_name=NAMES, index_option="basic")
    builder.add_text_field(STEMS, tokenizer_name="whitespace", index_option="basic")
    return builder.build()


class TextIndex:
    """The index as it was when it was opened or last reloaded. Its length is its number of passages."""

    @uses_index_files
    def __init__(self, folder: Path, *, create: bool = False) -> None:
        if create:
            folder.mkdir()
        self._index = tantivy.Index(_schema(), str(folder)) if create else tantivy.Index.open(str(folder))
        self._index.config_reader("manual")
        self._schema = self._index.schema
        self._searcher = self._index.searcher()

    @uses_index_files
    def reload(self) -> None:
        self._index.reload()
        self._searcher = self._index.searcher()

    def __len__(self) -> int:
        return self._searcher.num_docs

    def appender(self) -> "Appender":
        return Appender(self._index)

    @uses_index_files
    def frequency(self, term: str, field: str = WORDS) -> int:
        """Returns the number of passages that have a term."""
        return self._searcher.doc_freq(field, term)

    @uses_index_files
    def words_beginning(self, prefix: str, limit: int, field: str = WORDS) -> list[tuple[str, int]]:
        """Returns the commonest words with a prefix, each with the number of passages that have it."""
        return self._searcher.terms_with_prefix(field, prefix, limit=limit)

    def term(self, term: str, field: str = WORDS) -> Query:
        return Query.term_query(self._schema, field, term, "basic")

    def pattern(self, pattern: str, field: str = WORDS) -> Query:
        return Query.regex_query(self._schema, field, pattern)

    def within(self, query: Query, keys: Collection[int] | None) -> Query:
        """Restricts a query to the texts `keys`, unless that is None."""
        return query if keys is None else all_of([query, self.members(keys)])

    def members(self, keys: Collection[int]) -> Query:
        """Returns a query that matches these texts' passages, and adds nothing to a score.

        Very rarely it matches another text too, so it narrows a search, but must not stand in for a filter.
        """
        short = [key & _SHORT_KEY_MASK for key in keys]
        if len(keys) > _SET_QUERY_LOOKUPS + len(self) // _PASSAGES_PER_LOOKUP:
            members = Query.term_set_query(self._schema, _SHORT_KEY, short)
        else:
            members = any_of(Query.term_query(self._schema, _SHORT_KEY, key, "basic") for key in short)
        return Query.const_score_query(members, 0.0)

    def all_matches(self, query: Query) -> list[PassageHit]:
        limit = 1024
        while len(hits := self._hits(query, limit, None)) == limit:
            limit *= 16
        return [PassageHit(key, start, -rank / _THOUSANDTHS) for rank, key, start in hits]

    def best(self, query: Query, count: int) -> list[PassageHit]:
        """Returns the best passage of each of the best `count` texts, with its score times its prior.

        Ties are broken by key, never by the order of indexing.
        """
        limit = count + count // 4 + 8 + len(self) // _PASSAGES_PER_SPARE_HIT
        while True:
            hits = sorted(self._hits(query, limit, _PRIOR))
            exhausted = len(hits) < limit
            if not exhausted:  # More hits with the lowest score may lie beyond the limit, so none can count.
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

    @uses_index_files
    def _hits(self, query: Query, limit: int, weight: str | None) -> list[_RawHit]:
        limit = max(1, min(limit, len(self)))
        hits = self._searcher.search(query, limit, count=False, weight_by_field=weight).hits
        addresses = [address for _, address in hits]
        keys = cast(list[int], self._searcher.fast_field_values("key", addresses))
        starts = cast(list[int], self._searcher.fast_field_values("start", addresses))
        scale = -_THOUSANDTHS / (_WEIGHT_SCALE if weight else 1)
        ranks = [round(score * scale) for score, _ in hits]
        return list(zip(ranks, keys, starts, strict=True))


class Appender:
    """Adds passages. tantivy's writer is slow to start and to commit, so it is opened only for the first."""

    def __init__(self, index: tantivy.Index) -> None:
        self._index = index
        self._writer: tantivy.IndexWriter | None = None

    def add(self, key: int, passage: Passage) -> None:
        document = tantivy.Document()
        document.add_integer("key", key)
        document.add_integer(_SHORT_KEY, key & _SHORT_KEY_MASK)
        document.add_integer("start", passage.start)
        document.add_integer(_PRIOR, _stored_weight(passage.prior))
        document.add_text(passage.field, passage.words)
        if passage.names:
            document.add_text(NAMES, passage.names)
        self._write(document)

    @uses_index_files
    def _write(self, document: tantivy.Document) -> None:
        if self._writer is None:
            self._index.register_tokenizer(WORDS, word_analyzer())
            self._index.register_tokenizer(NAMES, name_analyzer())
            # One thread keeps up with Python, and a second would write every term a second time.
            self._writer = self._index.writer(_WRITER_BYTES, num_threads=1)
        self._writer.add_document(document)

    @uses_index_files
    def commit(self) -> None:
        if self._writer:
            self._writer.commit()

    @uses_index_files
    def close(self) -> None:
        """Drops what was not committed, and frees the index for the next writer."""
        writer, self._writer = self._writer, None
        if writer:
            writer.wait_merging_threads()


@cache
def _stored_weight(weight: float) -> int:
    """Returns the field value that makes tantivy multiply a score by `weight * _WEIGHT_SCALE`."""
    return round(math.pow(2, max(1.0, weight * _WEIGHT_SCALE))) - 2


def without(query: Query, excluded: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query), (Occur.MustNot, excluded)])


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])
