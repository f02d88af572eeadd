"""The words that a question can match: the index's, less those that only other projects have."""

from lattice.cache.build import Cache
from lattice.cache.occurrences import Filters
from lattice.cache.textindex import PRIOR


class Vocabulary:
    """Within a project, a word from elsewhere must act as unknown, or traces and typos would reveal it."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._is_confined = cache.catalog.is_confined

    def __len__(self) -> int:
        """The number of passages."""
        return len(self._cache.index)

    def frequency(self, word: str) -> int:
        count = self._cache.index.frequency(word)
        return count if count and self._shows(word) else 0

    def words_beginning(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        return [pair for pair in self._cache.index.words_beginning(prefix, limit) if self._shows(pair[0])]

    def _shows(self, word: str) -> bool:
        if not self._is_confined:
            return True
        index, count = self._cache.index, 8
        while True:
            keys = [match.key for match in index.best(index.term(word), count, PRIOR)]
            if self._cache.catalog.occurrences.to_cite(keys, Filters(), None):
                return True
            if len(keys) < count:
                return False
            count *= 8
