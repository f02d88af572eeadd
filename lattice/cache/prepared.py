"""What an import has already extracted for the cache, so that no record is read and parsed twice."""

import os
import pickle
from pathlib import Path
from tempfile import TemporaryFile

from lattice.cache.extract import Extracted
from lattice.store.refs import ObjectId


class Prepared:
    """Pickled extracts, by their chunk's index. The file has no name, so a kill leaves nothing behind."""

    def __init__(self, folder: Path, embedder: str) -> None:
        self.embedder = embedder
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115 - open until `close`.
        self._offsets: dict[ObjectId, int] = {}

    def keep(self, extracts: list[tuple[ObjectId, bytes]]) -> None:
        for index, pickled in extracts:
            self._offsets[index] = self._file.seek(0, os.SEEK_END)
            self._file.write(pickled)

    def __contains__(self, index: ObjectId | None) -> bool:
        return index in self._offsets

    def take(self, index: ObjectId) -> Extracted:
        self._file.seek(self._offsets[index])
        extracted: Extracted = pickle.load(self._file)
        return extracted

    def close(self) -> None:
        self._file.close()
