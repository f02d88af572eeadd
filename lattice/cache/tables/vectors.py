"""The table of dense vectors, which only a learned embedder fills."""

from msgspec import Struct

from lattice.cache.tables.table import Table


class VectorRow(Struct, array_like=True, gc=False):
    """The vector of the passage at offset `start` of the text `key`."""

    key: int
    start: int
    vector: bytes


class VectorMatrix(Struct, frozen=True):
    """All vectors end to end in `data`, with the text and the passage that each belongs to."""

    keys: list[int]
    starts: list[int]
    data: bytes


class Vectors(Table):
    name = "vectors"
    schema = "CREATE TABLE vectors (key INTEGER, start INTEGER, vector BLOB, UNIQUE (key, start));"
    in_project = None  # Like the text index, it offers only keys, which a search then looks up in `events`.

    _matrix = VectorMatrix([], [], b"")

    def matrix(self) -> VectorMatrix:
        """Returns every vector. Rows are only ever added, so they are read again only when there are more."""
        if self.value("SELECT ifnull(max(rowid), 0) FROM vectors") != len(self._matrix.keys):
            rows = self.select(VectorRow, "FROM vectors ORDER BY key, start")
            self._matrix = VectorMatrix(
                keys=[row.key for row in rows],
                starts=[row.start for row in rows],
                data=b"".join(row.vector for row in rows),
            )
        return self._matrix
