import random

import pytest

from lattice.git.deltas import apply_delta, decode_distance, encode_distance, make_delta


def test_a_delta_gives_back_its_target_whatever_was_edited():
    chance = random.Random(3)
    for _ in range(500):
        pieces = [
            chance.randbytes(chance.choice([0, 3, 20, 200])) + b"\n" for _ in range(chance.randrange(12))
        ]
        edited = chance.choices([*pieces, b"new,", bytes(300)], k=chance.randint(1, 12))
        base, target = b"".join(pieces), b"".join(edited)[chance.randrange(2) :] + b"."
        assert apply_delta(base, make_delta(base, target)) == target


def test_what_the_base_has_costs_a_few_bytes_even_beyond_the_longest_copy():
    lines = [b"line number %d\n" % number for number in range(20_000)]
    base = b"".join(lines)
    for target in (base[:200_000], b"".join([b"first\n", *lines[9000:], b"between\n", *lines[:50]])):
        delta = make_delta(base, target)
        assert apply_delta(base, delta) == target and len(delta) < 80


@pytest.mark.parametrize(
    ("distance", "encoded"),
    [(127, b"\x7f"), (128, b"\x80\x00"), (16511, b"\xff\x7f"), (16512, b"\x80\x80\x00")],
)
def test_distances_are_written_as_git_writes_them(distance, encoded):
    assert encode_distance(distance) == encoded
    assert decode_distance(b"?" + encoded + b"?", 1) == (distance, 1 + len(encoded))
