import io
import random

import pytest
from dulwich.pack import write_pack_index_v2

from lattice.git.pack_index import PackIndex, encode_index


@pytest.fixture
def rows():
    generator = random.Random(1)
    offsets = [12, 2**31 - 1, 2**31, 2**40, *(generator.randrange(2**33) for _ in range(600))]
    return [(generator.randbytes(20), offset, generator.randrange(2**32)) for offset in offsets]


def test_an_index_is_the_one_that_dulwich_writes(rows):
    expected = io.BytesIO()
    write_pack_index_v2(expected, sorted(rows), bytes(20))
    assert encode_index(rows) == expected.getvalue()[:-40]


def test_an_index_gives_back_offsets_on_both_sides_of_two_gibibytes(rows):
    index = PackIndex(encode_index(rows))
    assert list(index.rows()) == sorted(rows)
    assert [index.offset(name) for name, _, _ in rows] == [offset for _, offset, _ in rows]


def test_bytes_that_straddle_two_ids_are_no_id():
    first, second = b"\1" * 19 + b"\2", b"\1" + b"\3" * 19
    assert PackIndex(encode_index([(first, 12, 0), (second, 40, 0)])).offset(first[1:] + second[:1]) is None
