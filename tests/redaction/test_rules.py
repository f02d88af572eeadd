import base64
import random

import pytest

from lattice.redaction import Redactor, spans
from tests.redaction.samples import EMBEDDINGS, HARMLESS, IN_CONTEXT, TOKENS

embedded = pytest.mark.parametrize("embed", EMBEDDINGS.values(), ids=EMBEDDINGS)


@embedded
@pytest.mark.parametrize(("text", "secret", "kind"), IN_CONTEXT, ids=[f"{k} {t}" for t, _, k in IN_CONTEXT])
def test_the_secret_and_nothing_else_is_replaced(embed, text, secret, kind):
    cleaned = embed(text.replace("§", f"[REDACTED:{kind}]")).encode()
    assert Redactor().clean(embed(text.replace("§", secret)).encode()) == (cleaned, 1)
    assert spans(cleaned) == []


@embedded
@pytest.mark.parametrize("text", HARMLESS, ids=lambda text: text[:40])
def test_harmless_text_is_left_alone(embed, text):
    data = embed(text).encode()
    assert spans(data) == []
    assert Redactor().clean(data)[0] is data


def test_spans_count_bytes_in_data_that_is_not_utf8():
    kind, token = TOKENS[0]
    assert spans(b"\xff\xfe " + token.encode() + b"\x00") == [(3, 3 + len(token), kind)]


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_images_and_encrypted_blobs_are_left_alone(encode):
    assert spans(encode(random.Random(1).randbytes(6_000_000))) == []


def test_rules_can_be_turned_off():
    data = TOKENS[0][1].encode()
    assert Redactor(rules=False).clean(data) == (data, 0)


def test_text_keeps_its_lone_surrogates():
    assert Redactor().clean_text(f"\ud83d {TOKENS[0][1]} é") == "\ud83d [REDACTED:github-token] é"


def test_a_secret_that_a_marker_uncovers_goes_in_the_same_cleaning():
    tokens = dict(TOKENS)
    glued = f"{tokens['jwt']}/{tokens['google-key']}"
    assert Redactor().clean(f"{glued} {glued}".encode()) == (
        b"[REDACTED:jwt]/[REDACTED:google-key] [REDACTED:jwt]/[REDACTED:google-key]",
        4,
    )
