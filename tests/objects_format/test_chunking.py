import random

import pytest

from objects_format import Chunk, Piece, chunk_lines, chunk_pieces
from objects_format.chunking import MAX_BYTES, MIN_BYTES
from objects_format.framing import restore_encoding, split_lines

SEEDS = range(25)


def random_text(rng):
    """Any bytes, with lines from empty to larger than a chunk, and every kind of ending."""
    sizes = [rng.choice([0, 1, 40, 900, 9000, 70_000, 300_000]) for _ in range(rng.randrange(40))]
    return b"".join(
        rng.randbytes(n).replace(b"\n", b" ") + rng.choice([b"\n", b"\r\n", b"\r", b"\n \n"]) for n in sizes
    )


def random_pieces(rng):
    sizes = [rng.choice([0, 5, 3000, 50_000, 300_000]) for _ in range(rng.randrange(40))]
    return [
        Piece(rng.randbytes(n), framing=True) if rng.random() < 0.5 else Piece(rng.randbytes(n + 1), f"/{at}")
        for at, n in enumerate(sizes)
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_any_bytes_survive_chunking_as_lines(seed):
    data = random_text(random.Random(seed))
    chunks = list(chunk_lines(split_lines(data)))
    assert b"".join(chunk.data for chunk in chunks) == data
    assert b"".join(piece.data for chunk in chunks for piece in chunk.pieces()) == data
    for chunk in chunks:
        assert chunk.counts() == (len(chunk.records()), chunk.data.count(b"\n"))
        assert [chunk.record_at(record.start) for record in chunk.records()] == chunk.records()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_grown_log_changes_only_its_last_chunk(seed):
    rng = random.Random(seed)
    lines = split_lines(random_text(rng))
    before = list(chunk_lines(lines[: rng.randint(0, len(lines))]))
    assert list(chunk_lines(lines))[: max(0, len(before) - 1)] == before[:-1]


@pytest.mark.parametrize("seed", SEEDS)
def test_pieces_survive_however_their_framing_was_split(seed):
    pieces = random_pieces(random.Random(seed))
    chunks = list(chunk_pieces(pieces))
    assert b"".join(chunk.data for chunk in chunks) == b"".join(piece.data for piece in pieces)
    assert [(r.data, r.pointer) for c in chunks for r in c.records()] == [
        (p.data, p.pointer) for p in pieces if not p.framing
    ]
    halved = [
        q
        for p in pieces
        for q in ([Piece(p.data[:2], framing=True), Piece(p.data[2:], framing=True)] if p.framing else [p])
    ]
    assert list(chunk_pieces(halved)) == chunks
    assert list(chunk_pieces(piece for chunk in chunks for piece in chunk.pieces())) == chunks


def test_chunks_stay_within_their_bounds_and_a_large_record_stands_alone():
    rng = random.Random(0)
    small, large = [rng.randbytes(500).hex().encode() + b"\n" for _ in range(2000)], b"x" * MAX_BYTES + b"\n"
    assert all(MIN_BYTES <= len(chunk.data) <= MAX_BYTES + 1001 for chunk in list(chunk_lines(small))[:-1])
    assert Chunk(large) in list(chunk_lines([*small[:3], large, *small[:3]]))


def test_only_lf_ends_a_record():
    records = Chunk("a\u2028b\rc\r\n\n  \nlast".encode()).records()
    assert [(r.data.decode(), r.line) for r in records] == [("a\u2028b\rc", 0), ("last", 3)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_the_encoding_is_restored_across_a_split_character(encoding):
    stored = "café 🙂".encode()
    assert b"".join(restore_encoding([stored[:4], stored[4:]], encoding, bom=True)) == "\ufeffcafé 🙂".encode(
        encoding
    )
