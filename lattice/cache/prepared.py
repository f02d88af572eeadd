"""What an import has already extracted for the cache, so that no record is read and parsed twice."""

import os
from pathlib import Path
from tempfile import TemporaryFile

from msgspec import msgpack

from lattice.cache.extract import ChunkExtract
from lattice.git.packs import PackSpan, read_at
from lattice.git.refs import ObjectId


class Prepared:
    """A file of encoded extracts, by the id of each chunk's index. It has no name, so a kill leaves none."""

    def __init__(self, folder: Path, embedder: str) -> None:
        self.embedder = embedder
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115 - open until `close`.
        self._spans: dict[ObjectId | None, PackSpan] = {}

    def keep(self, extracts: list[tuple[ObjectId, bytes]]) -> None:
        """Stores what `extract_for_import` returned, each beside the id of its chunk's index."""
        for index, encoded in extracts:
            offset = self._file.seek(0, os.SEEK_END)
            self._spans[index] = (offset, self._file.write(encoded))

    def __contains__(self, index: ObjectId | None) -> bool:
        return index in self._spans

    def take(self, index: ObjectId | None) -> ChunkExtract:
        return msgpack.decode(read_at(self._file, *self._spans[index]), type=ChunkExtract)

    def close(self) -> None:
        self._file.close()
