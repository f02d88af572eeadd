import io
import random

from dulwich.pack import write_pack_index_v2

from lattice.store.packs import encode_index


def test_a_pack_index_is_the_one_that_dulwich_writes():
    generator = random.Random(1)
    offsets = [12, 2**31 - 1, 2**31, 2**40, *(generator.randrange(2**33) for _ in range(600))]
    rows = [(generator.randbytes(20), offset, generator.randrange(2**32)) for offset in offsets]
    checksum, expected = generator.randbytes(20), io.BytesIO()
    write_pack_index_v2(expected, sorted(rows), checksum)
    assert encode_index(rows, checksum) == expected.getvalue()
