import random
import string

import pytest

from lattice.redaction import ID_RULES_VERSION, Redactor, spans
from tests.redaction.everyday import CERTAIN, HARMLESS, LIKELY
from tests.redaction.samples import EMBEDDINGS, STRONG, noise

WORD = "sword" + "fish"


def assert_only_the_secret_goes(text, secret):
    for name, embed in EMBEDDINGS.items():
        data = embed(text.replace("§", secret)).encode()
        kinds = [kind for _, _, kind in spans(data)]
        assert len(kinds) == 1, name
        cleaned = Redactor().clean(data)[0]
        assert cleaned.decode() == embed(text.replace("§", f"[REDACTED:{kinds[0]}]")), name
        assert spans(cleaned) == [], name


@pytest.mark.parametrize("text", CERTAIN)
def test_any_word_in_a_secrets_place_is_replaced(text):
    assert_only_the_secret_goes(text, WORD)
    assert_only_the_secret_goes(text, STRONG)
    assert_only_the_secret_goes(text, noise(900))


@pytest.mark.parametrize("text", LIKELY)
def test_a_random_string_in_a_likely_place_is_replaced(text):
    assert_only_the_secret_goes(text, STRONG)


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_commands_and_code_are_left_alone(text):
    for embed in EMBEDDINGS.values():
        assert spans(embed(text).encode()) == []


@pytest.mark.parametrize("text", ["password: §", "DB_PASSWORD=§", '{"password": "§"}', "mysql -p'§'"])
@pytest.mark.parametrize("shape", ["{}(7){}", "{}[7]{}", "){}[7{}", "]{}{{{}", "[{}{}]x", "{}<{}>z"])
def test_a_password_with_brackets_is_replaced(text, shape):
    assert_only_the_secret_goes(text, shape.format("Xk9m" + "Q2vL", "p4Wz" + "B8nc"))


@pytest.mark.parametrize("text", ["password: {}\n", "PASSWORD={}\n", '"password": "{}"'])
def test_nearly_every_generated_password_is_found(text):
    rng = random.Random(0)
    alphabet = string.ascii_letters + string.digits + "!#$%&()*+,-.:;<=>?@[]^_{|}~"
    passwords = ["".join(rng.choices(alphabet, k=20)) for _ in range(300)]
    missed = [
        word for word in passwords if word[4:16].encode() in Redactor().clean(text.format(word).encode())[0]
    ]
    assert len(missed) <= 6, missed


def test_rescanning_what_older_rules_cleaned_equals_cleaning_the_original():
    data = "\n".join(text.replace("§", STRONG) for text in CERTAIN + LIKELY).encode()
    data += f"\nCookie: access_token={STRONG}; sid={STRONG}".encode()
    stored = Redactor(version=ID_RULES_VERSION).clean(data)[0]
    assert data != stored != Redactor().clean(data)[0]
    assert Redactor().clean(stored)[0] == Redactor().clean(data)[0]
