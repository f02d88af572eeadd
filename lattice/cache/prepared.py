"""What an import has already extracted for the cache, so that no record is read and parsed twice."""

import os
from pathlib import Path
from tempfile import TemporaryFile

import msgspec

from lattice.cache.extract import Extracted
from lattice.git.packs import PackSpan, read_at
from lattice.git.refs import ObjectId


def pack(extracted: Extracted) -> bytes:
    return msgspec.msgpack.encode(extracted)


class Prepared:
    """Packed extracts, by their chunk's index. The file has no name, so a kill leaves nothing behind."""

    def __init__(self, folder: Path, embedder: str) -> None:
        self.embedder = embedder
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115 - open until `close`.
        self._places: dict[ObjectId | None, PackSpan] = {}

    def keep(self, extracts: list[tuple[ObjectId, bytes]]) -> None:
        for index, packed in extracts:
            self._places[index] = self._file.seek(0, os.SEEK_END), self._file.write(packed)

    def __contains__(self, index: ObjectId | None) -> bool:
        return index in self._places

    def take(self, index: ObjectId | None) -> Extracted:
        return msgspec.msgpack.decode(read_at(self._file, *self._places[index]), type=Extracted)

    def close(self) -> None:
        self._file.close()
