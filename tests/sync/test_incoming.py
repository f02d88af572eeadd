"""Packs as a server might send them."""

import random
import zlib
from contextlib import closing

import pytest
from dulwich.object_format import SHA1
from dulwich.pack import REF_DELTA, create_delta, pack_object_header

from lattice.errors import StoreDamaged
from lattice.git.entries import BLOB, encode_entry, object_id
from lattice.sync.transport.incoming import IncomingPacks
from lattice.sync.transport.interface import MAX_OBJECT_BYTES
from lattice.system.progress import silent

FIRST = b"a line that the later texts begin with\n" * 20
SECOND, THIRD = FIRST + b"second", FIRST + b"second and third"


def delta(base, target=None, raw=None):
    data = raw or b"".join(create_delta(base, target))
    name = bytes.fromhex(object_id(BLOB, base).decode())
    return bytes(pack_object_header(REF_DELTA, name, len(data), SHA1)) + zlib.compress(data)


def pack(*entries):
    return b"PACK\0\0\0\2" + len(entries).to_bytes(4) + b"".join(entries) + bytes(20)


def read(folder, data, text):
    with closing(IncomingPacks(folder, silent)) as spool:
        spool.write(data)
        spool.index()
        return spool.read(object_id(BLOB, text))[1]


def test_deltas_may_come_before_their_bases(tmp_path):
    assert (
        read(tmp_path, pack(delta(SECOND, THIRD), delta(FIRST, SECOND), encode_entry(BLOB, FIRST)), THIRD)
        == THIRD
    )


def test_a_delta_needs_its_base(tmp_path):
    with pytest.raises(StoreDamaged, match="no base"):
        read(tmp_path, pack(delta(SECOND, THIRD), delta(FIRST, SECOND)), THIRD)


def test_sizes_are_checked_before_anything_is_inflated(tmp_path):
    whole = bytes(pack_object_header(BLOB, None, MAX_OBJECT_BYTES + 1, SHA1)) + zlib.compress(b"x")
    for entry in (whole, delta(FIRST, raw=b"\x01\xff\xff\xff\xff\x7f")):
        with pytest.raises(StoreDamaged, match="claims to hold"):
            read(tmp_path, pack(encode_entry(BLOB, FIRST), entry), FIRST)


def test_a_garbled_pack_gives_the_right_bytes_or_a_clear_error(tmp_path):
    sound, generator, refused = pack(encode_entry(BLOB, FIRST), delta(FIRST, SECOND)), random.Random(7), 0
    for position in range(len(sound) - 20):
        flipped = sound[:position] + bytes([generator.randrange(256)]) + sound[position + 1 :]
        for data in (flipped, sound[: position + 1]):
            try:
                assert read(tmp_path, data, SECOND) == SECOND
            except StoreDamaged:
                refused += 1
    assert refused > len(sound)
