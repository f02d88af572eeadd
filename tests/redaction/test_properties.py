"""Random documents, spliced from secrets, near misses and the punctuation that confuses a scanner."""

import json
import random

import pytest

from lattice.redaction import Redactor, fingerprints, matches_around_markers, spans
from tests.redaction import everyday
from tests.redaction.samples import HARMLESS, IN_CONTEXT, STRONG, key_lines

PUNCTUATION = [*"\"\"''`\\\\\n\n\t  ,:=[]{}@/&é😀", "\x1b[0m", "n", "u0022", "12345678", STRONG]
OPENERS = ["password", "password=", "token: ", "Bearer ", "authorization", "://a:", "value", "--secret "]
PHRASES = [text.replace("§", secret) for text, secret, _ in IN_CONTEXT if len(secret) < 200]
PHRASES += [*HARMLESS, *key_lines()[0], "\n".join(key_lines()[0])]
PHRASES += [text.replace("§", STRONG) for text in everyday.CERTAIN + everyday.LIKELY]
OPENERS += [
    "mysql -p",
    "sshpass -p ",
    "SecretString",
    "Cookie: sid=",
    "IDENTIFIED BY ",
    "kind: Secret",
    "data:",
]

seeded = pytest.mark.parametrize("seed", range(4))


def random_text(rng):
    pools = rng.choices([PUNCTUATION, OPENERS, PHRASES], [6, 2, 1], k=rng.randrange(8))
    return "".join(rng.choice(pool) for pool in pools)


def random_value(rng, depth=3):
    kind = rng.randrange(6 if depth else 3)
    if kind < 2:
        return random_text(rng)
    if kind == 2:
        return rng.choice([None, True, 12345678, -1.5e300, 10**30])
    if kind == 3:
        return [random_value(rng, depth - 1) for _ in range(3)]
    members = {random_text(rng): random_value(rng, depth - 1) for _ in range(3)}
    return members if kind == 4 else random_json(rng, members)


def random_json(rng, value):
    separators = rng.choice([(",", ":"), (", ", ": ")])
    return json.dumps(value, ensure_ascii=rng.random() < 0.5, separators=separators)


def random_lines(rng, count=300):
    return [random_json(rng, [random_value(rng)]).encode() + b"\r\n" for _ in range(count)]


def parse(text):
    return json.loads(text, object_pairs_hook=tuple)


def same_shape(old, new):
    """Only the text of strings may differ, in a document and in the documents that its strings hold."""
    if isinstance(old, list | tuple):
        return type(new) is type(old) and len(new) == len(old) and all(map(same_shape, old, new))
    if not isinstance(old, str):
        return new == old
    try:
        inner = parse(old)
    except ValueError:
        return isinstance(new, str)
    return new.startswith("[REDACTED:") or same_shape(inner, parse(new))


@seeded
def test_rules_keep_structure_and_everything_but_secrets(seed):
    total = 0
    for line in random_lines(random.Random(seed)):
        cleaned, count = Redactor().clean(line)
        assert same_shape(parse(line.decode()), parse(cleaned.decode())), line
        assert cleaned.endswith(b"]\r\n") and cleaned.count(b"\n") == 1
        assert matches_around_markers(cleaned, line), line
        total += count
    assert total > 50


@seeded
def test_cleaning_twice_changes_nothing(seed):
    rng = random.Random(seed)
    for data in [*random_lines(rng), *(random_text(rng).encode() for _ in range(300))]:
        assert spans(Redactor().clean(data)[0]) == [], data


@seeded
def test_any_bytes_of_a_line_can_be_a_known_secret(seed):
    rng = random.Random(seed)
    for line in (line for line in random_lines(rng, 200) if len(line) > 30):
        start = rng.randrange(len(line) - 20)
        known = fingerprints(line[start : start + rng.randrange(8, 20)])
        by_fingerprint = Redactor(rules=False, secrets=known)
        cleaned, _ = by_fingerprint.clean(line)
        assert len(json.loads(cleaned.decode())) == 1
        assert by_fingerprint.clean(cleaned)[0] == cleaned
        assert matches_around_markers(cleaned, line)
        assert Redactor(secrets=known).clean(line)[0] == by_fingerprint.clean(Redactor().clean(line)[0])[0]


@pytest.mark.parametrize("seed", range(4))
def test_cleaning_lines_together_is_cleaning_each(seed):
    rng = random.Random(seed)
    lines = [line.encode() + b"\n" for _ in range(200) for line in random_text(rng).split("\n")]
    for redactor in (Redactor(), Redactor(False), Redactor(True, fingerprints(STRONG.encode()))):
        each = [redactor.clean(line) for line in lines]
        assert redactor.clean_lines(lines) == ([line for line, _ in each], sum(count for _, count in each))
    assert Redactor().clean_lines(lines)[1] > 20
