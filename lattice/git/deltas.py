"""Git's deltas: instructions that make one object out of another, its base.

dulwich applies them. It can make them too, but by a byte-wise diff whose time grows with the square of the
difference. Stored objects change by whole lines, JSON members or tree entries, so matching those is enough.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

from lattice.git.refs import ObjectId

_PIECE = rb"[^\n,\0]*[\n,\0]|[^\n,\0]+"
_SHORTEST_COPY = 8
_LONGEST_COPY = 0xFFFF
_LONGEST_INSERT = 0x7F
_MORE = 0x80


class Delta(Struct, frozen=True, gc=False):
    """An object as a pack holds it against `base`: `size` bytes of instructions, compressed into `packed`."""

    base: ObjectId
    size: int
    packed: bytes


def apply_delta(base: bytes, instructions: bytes) -> bytes:
    from dulwich import pack  # Slow to import, and the newest snapshot needs no delta.

    return b"".join(pack.apply_delta(base, instructions))


def make_delta(base: bytes, target: bytes) -> bytes:
    """Returns the instructions that make `target` out of `base`. They hold no byte that `target` lacks."""
    prefix = _common_prefix(base, target)
    suffix = _common_prefix(base[prefix:][::-1], target[prefix:][::-1]) if prefix < len(target) else 0
    pieces = re.compile(_PIECE)
    places = {found[0]: found.start() for found in pieces.finditer(base, prefix, len(base) - suffix)}
    parts = [_encode_size(len(base)), _encode_size(len(target))]
    # The instructions yet to be written: a copy of `base[start:end]`, and then an insert of `new`.
    start, end, new = 0, prefix, bytearray()
    for piece in pieces.findall(target, prefix, len(target) - suffix):
        if not new and base.startswith(piece, end):
            end += len(piece)
        elif len(piece) >= _SHORTEST_COPY and piece in places:
            parts += [*_copy(start, end), *_insert(new)]
            start, end, new = places[piece], places[piece] + len(piece), bytearray()
        else:
            new += piece
    return b"".join([*parts, *_copy(start, end), *_insert(new), *_copy(len(base) - suffix, len(base))])


def _common_prefix(first: bytes, second: bytes) -> int:
    """Returns how many bytes the two begin alike. Comparing them as numbers spares a loop in Python."""
    length = min(len(first), len(second))
    if first.startswith(second[:length]):
        return length
    difference = int.from_bytes(first[:length]) ^ int.from_bytes(second[:length])
    return length - (difference.bit_length() + 7) // 8


def _copy(start: int, end: int) -> Iterator[bytes]:
    """Yields copy instructions: a byte that marks which bytes of offset and length are not 0, then those."""
    for offset in range(start, end, _LONGEST_COPY):
        numbers = offset.to_bytes(4, "little") + min(_LONGEST_COPY, end - offset).to_bytes(2, "little")
        marks = sum(1 << position for position, byte in enumerate(numbers) if byte)
        yield bytes([_MORE | marks]) + numbers.replace(b"\0", b"")


def _insert(data: bytearray) -> Iterator[bytes]:
    for offset in range(0, len(data), _LONGEST_INSERT):
        part = data[offset : offset + _LONGEST_INSERT]
        yield bytes([len(part)]) + part


def _encode_size(size: int) -> bytes:
    """Returns a size as 7 bits to a byte, lowest first."""
    encoded = bytearray()
    while size >= _MORE:
        encoded.append(_MORE | size & 0x7F)
        size >>= 7
    return bytes([*encoded, size])


def encode_distance(distance: int) -> bytes:
    """Returns how far before a delta its base lies: 7 bits to a byte, highest first, the higher less one."""
    encoded = [distance & 0x7F]
    while distance := distance >> 7:
        distance -= 1
        encoded.append(_MORE | distance & 0x7F)
    return bytes(reversed(encoded))


def decode_distance(entry: bytes, position: int) -> tuple[int, int]:
    """Returns the distance that is written at `position`, and the position after it."""
    distance = entry[position] & 0x7F
    while entry[position] & _MORE:
        position += 1
        distance = (distance + 1) << 7 | entry[position] & 0x7F
    return distance, position + 1
