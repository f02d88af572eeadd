import json
from urllib.parse import quote, quote_plus

import pytest
from blake3 import blake3

from lattice.errors import InvalidArgument
from lattice.redaction import Redactor, fingerprints
from tests.redaction.samples import EMBEDDINGS, TOKENS

MARKER = "[REDACTED:secret]"
AWKWARD = 'Wom/bat "é<😀>\\ 77&Kettle'


def knowing(*secrets, rules=False):
    return Redactor(rules, [each for secret in secrets for each in fingerprints(secret.encode())])


@pytest.mark.parametrize("name", [name for name in EMBEDDINGS if name != "json-thrice"])
@pytest.mark.parametrize("secret", ["Wombat" + "Kettle77", AWKWARD, "пароль", "two\nlines", "backslash\\"])
def test_a_secret_is_found_at_each_depth(name, secret):
    embed = EMBEDDINGS[name]
    assert knowing(secret).clean(embed(f"a {secret}").encode()) == (embed(f"a {MARKER}").encode(), 1)


@pytest.mark.parametrize(
    "spelling",
    [
        quote(AWKWARD),
        quote_plus(AWKWARD),
        'Wom/bat \\"é\\u003c😀\\u003e\\\\ 77\\u0026Kettle',
        'Wom/bat \\"\\u00E9<\\uD83D\\uDE00>\\\\ 77&Kettle',
    ],
)
def test_other_encoders_spellings(spelling):
    assert knowing(AWKWARD).clean_text(f"({spelling})") == f"({MARKER})"


@pytest.mark.parametrize(
    ("secret", "value", "expected"),
    [
        ("12345678", {"pin": 12345678}, {"pin": MARKER}),
        ("12345678", [-9123456789.5, "x 12345678", 7], [MARKER, f"x {MARKER}", 7]),
        ("12345678", ['{"pin": 12345678}'], [f'{{"pin": "{MARKER}"}}']),
        ("nightjar9", ["a\nightjar9 b"], [f"a{MARKER} b"]),
        ("e9abcdefg", ["xéabcdefg"], [f"x{MARKER}"]),
        ("abcdefg\\", ['abcdefg"'], [f'{MARKER}"']),
        ('abcd", "efgh', ["xabcd", "efghx"], [f"x{MARKER}", f"{MARKER}x"]),
    ],
)
def test_json_stays_valid(secret, value, expected):
    assert json.loads(knowing(secret).clean_text(json.dumps(value))) == expected


def test_a_number_in_prose_gets_no_quotes():
    assert knowing("12345678").clean_text("pin: 12345678") == f"pin: {MARKER}"


def test_overlapping_secrets_go_together_in_either_order():
    for secrets in (("abcdefgh", "efghijkl"), ("efghijkl", "abcdefgh")):
        assert knowing(*secrets).clean(b"<abcdefghijkl>") == (f"<{MARKER}>".encode(), 1)


def test_rules_come_first_and_their_markers_are_left_alone():
    token = TOKENS[0][1]
    assert knowing(token, "REDACTED", rules=True).clean_text(token) == "[REDACTED:github-token]"


def test_fingerprints_in_needs_the_whole_secret():
    redactor = knowing("abcdefgh")
    assert redactor.fingerprints_in(b"abcdefgh")
    assert not redactor.fingerprints_in(b"abcdefg bcdefgh")


def test_a_fingerprint_is_what_the_manual_says():
    secret = b"Wombat" + b"Kettle7731Orchid"
    (one,), (other,) = fingerprints(secret), fingerprints(secret)
    assert one.length == len(secret)
    assert bytes.fromhex(one.anchor) == secret[one.offset : one.offset + 3]
    assert one.digest == blake3(bytes.fromhex(one.salt) + secret).hexdigest()
    assert one.salt != other.salt


def test_all_spellings_reveal_the_same_bytes():
    assert len({each.anchor for each in fingerprints(AWKWARD.encode())}) == 1


def test_short_secrets_are_refused():
    with pytest.raises(InvalidArgument, match="7 bytes"):
        fingerprints(b"1234567")
