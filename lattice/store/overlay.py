"""A view of the store's objects for deriving something without writing it."""

from pathlib import Path

from lattice.git.entries import object_id
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId


class OverlayStore(Objects):
    """Reads the store, but keeps what is written in memory."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.written: dict[ObjectId, tuple[int, bytes]] = {}

    def write(self, kind: int, data: bytes, *, mend: bool = False) -> ObjectId:
        name = object_id(kind, data)
        self.written[name] = kind, data
        return name

    def read(self, name: ObjectId, *, check: bool = False) -> tuple[int, bytes]:
        return self.written.get(name) or super().read(name, check=check)
