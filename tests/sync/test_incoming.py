"""Packs as a server might send them."""

import random
import zlib
from contextlib import closing

import pytest
from dulwich.object_format import SHA1
from dulwich.pack import REF_DELTA, create_delta, pack_object_header

from lattice.errors import StoreDamaged
from lattice.git.objects import Objects
from lattice.git.packs import BLOB, encode_entry, object_id
from lattice.sync.transport.incoming import MAX_OBJECT_BYTES, IncomingPack
from lattice.system.progress import silent

FIRST = b"a line that the later texts begin with\n" * 20
SECOND, THIRD = FIRST + b"second", FIRST + b"second and third"


def delta(base, target=None, raw=None):
    data = raw or b"".join(create_delta(base, target))
    name = bytes.fromhex(object_id(BLOB, base).decode())
    return bytes(pack_object_header(REF_DELTA, name, len(data), SHA1)) + zlib.compress(data)


def pack(*entries):
    return b"PACK\0\0\0\2" + len(entries).to_bytes(4) + b"".join(entries) + bytes(20)


@pytest.fixture
def local(store):
    with closing(Objects(store.path / "objects")) as objects:
        yield objects


def read(local, data, text):
    with closing(IncomingPack(local.pack_folder, local, silent)) as spool:
        spool.write(data)
        spool.index()
        return spool.read(object_id(BLOB, text))[1]


def test_deltas_may_come_before_their_bases(local):
    assert (
        read(local, pack(delta(SECOND, THIRD), delta(FIRST, SECOND), encode_entry(BLOB, FIRST)), THIRD)
        == THIRD
    )


def test_a_thin_pack_is_completed_from_the_store(local):
    thin = pack(delta(SECOND, THIRD), delta(FIRST, SECOND))
    with pytest.raises(StoreDamaged, match="no base"):
        read(local, thin, THIRD)
    with local.writing():
        local.write_blob(FIRST)
        assert read(local, thin, THIRD) == THIRD


def test_sizes_are_checked_before_anything_is_inflated(local):
    whole = bytes(pack_object_header(BLOB, None, MAX_OBJECT_BYTES + 1, SHA1)) + zlib.compress(b"x")
    for entry in (whole, delta(FIRST, raw=b"\x01\xff\xff\xff\xff\x7f")):
        with pytest.raises(StoreDamaged, match="claims to hold"):
            read(local, pack(encode_entry(BLOB, FIRST), entry), FIRST)


def test_a_garbled_pack_gives_the_right_bytes_or_a_clear_error(local):
    sound, generator, refused = pack(encode_entry(BLOB, FIRST), delta(FIRST, SECOND)), random.Random(7), 0
    for position in range(len(sound) - 20):
        flipped = sound[:position] + bytes([generator.randrange(256)]) + sound[position + 1 :]
        for data in (flipped, sound[: position + 1]):
            try:
                assert read(local, data, SECOND) == SECOND
            except StoreDamaged:
                refused += 1
    assert refused > len(sound)
