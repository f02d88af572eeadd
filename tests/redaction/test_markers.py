import pytest

from lattice.redaction import matches_around_markers


@pytest.mark.parametrize(
    ("stored", "source", "expected"),
    [
        ("same", "same", True),
        ("same", "other", False),
        ("a § b", "a secret b", True),
        ("a § b", "a x b y b", True),
        ("§§", "xy", True),
        ("a § b § c", "a § b x c", True),
        ("a § b", "a  b", False),
        ("a § b", "A secret b", False),
        ("a § b", "a secret b!", False),
        ("a § b § c", "a x B y c", False),
        ("ab§ba", "aba", False),
        ("[REDACTED: a", "[REDACTED: b", False),
        ('{"pin":"[REDACTED:secret]"}', '{"pin":12345678}', True),
    ],
)
def test_matches_around_markers(stored, source, expected):
    stored, source = (text.replace("§", "[REDACTED:jwt]").encode() for text in (stored, source))
    assert matches_around_markers(stored, source) is expected
