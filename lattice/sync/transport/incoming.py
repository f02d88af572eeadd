"""Holds received packs in a temporary file, and reads objects from them.

dulwich's own reader is not used because it inflates an object before its size can be checked.
"""

import zlib
from binascii import hexlify
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from hashlib import sha1
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile

from dulwich.errors import ApplyDeltaError
from dulwich.pack import UnpackedObject, apply_delta, unpack_object

from lattice.errors import StoreDamaged
from lattice.git.entries import TYPE_NAMES, decode_entry, encode_entry, object_id
from lattice.git.pack_writer import PackSpan
from lattice.git.packs import read_at
from lattice.git.refs import ObjectId
from lattice.sync.transport.interface import MAX_OBJECT_BYTES, PackEntry
from lattice.system.files import TEMPORARY_PREFIX
from lattice.system.progress import Progress

_HEADER_BYTES = 12
_READ_BYTES = 8192

Base = int | ObjectId
"""What a delta applies to: the entry at an offset, or an object by name."""


class IncomingPacks:
    """An `ObjectSource` over received packs. Objects get their names by being hashed here."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self.transferred = 0
        self._file = TemporaryFile(dir=folder, prefix=TEMPORARY_PREFIX)  # noqa: SIM115 - see `close`.
        self._start = self._end = 0  # Of the pack that is arriving.
        self._progress = progress
        self._places: dict[ObjectId, PackSpan] = {}
        self._deltas: defaultdict[Base, list[int]] = defaultdict(list)

    def write(self, data: bytes) -> int:
        """Appends bytes as they arrive."""
        self._file.seek(self._end)
        self._end += self._file.write(data)
        self.transferred += len(data)
        self._progress("Receiving", self.transferred, None)
        return len(data)

    def index(self) -> None:
        """Finds the objects in the pack and resolves its deltas. Call it after each pack."""
        if self._start == self._end:
            return
        try:
            self._scan()
            self._resolve_deltas()
        except (zlib.error, ApplyDeltaError, AssertionError, IndexError, TypeError, ValueError) as error:
            raise StoreDamaged(f"The pack that it sent is not valid: {error}.") from error
        self._start = self._end

    @property
    def names(self) -> Collection[ObjectId]:
        return self._places.keys()

    def read(self, name: ObjectId) -> tuple[int, bytes]:
        return decode_entry(next(self.entries([name])).data)

    def entries(self, names: Collection[ObjectId]) -> Iterator[PackEntry]:
        for name in names:
            if name not in self._places:
                raise StoreDamaged(f"The object {name.decode()} is missing.")
            yield PackEntry(name, read_at(self._file, *self._places[name]))

    def close(self) -> None:
        self._file.close()

    def _scan(self) -> None:
        """Notes where each whole object lies, and which base each delta needs."""
        header = read_at(self._file, self._start, _HEADER_BYTES)
        offset = self._start + _HEADER_BYTES
        if header[:7] != b"PACK\0\0\0":
            raise ValueError("it does not begin as a pack does")
        count = int.from_bytes(header[8:])
        for done in range(count):
            self._progress("Indexing", done, count)
            found, end = self._unpack(offset)
            if found.pack_type_num in TYPE_NAMES:
                name = object_id(found.pack_type_num, b"".join(found.decomp_chunks))
                self._places[name] = (offset, end - offset)
            else:
                self._deltas[_base(found, offset)].append(offset)
            offset = end

    def _unpack(self, offset: int) -> tuple[UnpackedObject, int]:
        """Returns the entry at `offset`, and the offset at which it ends."""
        self._file.seek(offset)
        header = _varint(self._file.read)
        # Bits 4 to 6 of the header hold the type. The bits around them hold the size.
        _check_size(((header >> 7) << 4) | (header & 0b1111))
        self._file.seek(offset)
        found, unused = unpack_object(self._file.read, sha1, zlib_bufsize=_READ_BYTES)
        return found, self._file.tell() - len(unused)

    def _resolve_deltas(self) -> None:
        """Turns each delta into a whole entry, from each base outwards so that none is applied twice."""
        total = sum(map(len, self._deltas.values()))
        done = 0
        # Each item is a possible base: its offset in the pack as it was sent, and its name.
        bases = [(offset, name) for name, (offset, _) in self._places.items()] if total else []
        while bases and self._deltas:
            offset, name = bases.pop()
            deltas = self._deltas.pop(name, []) + self._deltas.pop(offset, [])
            if not deltas:
                continue
            kind, content = self.read(name)
            for delta in deltas:
                bases.append((delta, self._append(kind, self._apply(content, delta))))
            done += len(deltas)
            self._progress("Resolving deltas", done, total)
        if self._deltas:
            raise ValueError("a delta has no base")

    def _apply(self, base: bytes, offset: int) -> bytes:
        """Returns the content that the delta at `offset` makes of `base`."""
        delta = b"".join(self._unpack(offset)[0].decomp_chunks)
        sizes = BytesIO(delta)
        _check_size(max(_varint(sizes.read), _varint(sizes.read)))
        return b"".join(apply_delta(base, delta))

    def _append(self, kind: int, data: bytes) -> ObjectId:
        """Adds an object to the end of the file, and returns its name."""
        name = object_id(kind, data)
        self._file.seek(self._end)
        size = self._file.write(encode_entry(kind, data))
        self._places[name] = (self._end, size)
        self._end += size
        return name


def _base(delta: UnpackedObject, offset: int) -> Base:
    """Returns the base of the delta that lies at `offset`."""
    if delta.delta_base is None:
        raise ValueError("an entry is of an unknown type")
    return offset - delta.delta_base if isinstance(delta.delta_base, int) else hexlify(delta.delta_base)


def _varint(read: Callable[[int], bytes]) -> int:
    """Reads git's variable-length integer: seven bits a byte, lowest first."""
    value = 0
    for shift in range(0, 70, 7):
        if not (byte := read(1)):
            raise ValueError("it ends early")
        value |= (byte[0] & 127) << shift
        if byte[0] < 128:
            break
    return value


def _check_size(size: int) -> None:
    if size > MAX_OBJECT_BYTES:
        raise ValueError(f"an object claims to hold {size:,} bytes")
