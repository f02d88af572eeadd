"""What was erased stays out, although other rules or other named secrets would now give it another id."""

from contextlib import contextmanager
from unittest import mock

import pytest

from lattice.commit.erasure.streams import EarlierIds
from lattice.redaction import Redactor, StreamRedactor, fingerprints
from lattice.vault import streaming
from objects_format.grow_only_sets import FIRST_FORMAT_RULES, Removals
from objects_format.ids import content_id
from tests.support import holds, jsonl, say, write

DOOR, SAFE = "tangerine-" + "4417", "clementine-" + "9921"
ONLY_NEWER_RULES_FIND = "sshpass -p " + "Zx81kqPw" + "7Lm2 ssh deploy@db"


@contextmanager
def rules_of_the_first_release():
    with (
        mock.patch.dict(Redactor.__init__.__kwdefaults__, version=FIRST_FORMAT_RULES),
        mock.patch.dict(StreamRedactor.__init__.__kwdefaults__, version=FIRST_FORMAT_RULES),
    ):
        assert Redactor().clean_text(ONLY_NEWER_RULES_FIND) == ONLY_NEWER_RULES_FIND
        yield
    assert Redactor().clean_text(ONLY_NEWER_RULES_FIND) != ONLY_NEWER_RULES_FIND


@pytest.fixture(params=["in memory", "streamed"])
def put(request, store, monkeypatch):
    if request.param == "in memory":
        return store.put
    monkeypatch.setattr(streaming, "HELD_BYTES", 16)
    filler = b"so long that no single part of the stream is the whole output\n" * 20_000
    return lambda text: store.put_stream([text.encode(), filler])


def test_an_output_forgotten_under_older_rules_stays_out(store, put):
    output = f"the payroll\n{ONLY_NEWER_RULES_FIND}\n"
    with rules_of_the_first_release():
        store.forget(put(output).observation)
    assert not put(output).archived and not holds(store.path, "payroll")
    assert put(output + "and more\n").archived


def test_an_output_forgotten_between_two_redactions_stays_out(store, put):
    output = f"the payroll\n{DOOR}\n{SAFE}\n"
    observation = put(output).observation
    store.redact(DOOR)
    store.forget(observation)
    store.redact(SAFE)
    assert not put(output).archived and not holds(store.path, "payroll")


def test_a_record_blanked_under_older_rules_stays_blank_as_its_log_grows(store):
    message = f"the lemur list is behind {ONLY_NEWER_RULES_FIND} with AKIA" + "Q3ZX7LM2PB8TR5WN"
    with rules_of_the_first_release():
        say(store, "a", "Hello.", message)
    store.redact(record=store.search("lemur list", phrase=True).results[0].id)
    say(store, "a", "Hello.", message, "Thanks.")
    assert not holds(store.path, "lemur")


def test_the_repetitions_of_a_record_blanked_under_older_rules_stay_blank(store, home):
    def line(kind, **payload):
        return {"timestamp": "2026-03-01T09:00:00Z", "type": kind, "payload": payload}

    def user(text):
        return line(
            "response_item", type="message", role="user", content=[{"type": "input_text", "text": text}]
        )

    message = f"the lemur list: {ONLY_NEWER_RULES_FIND}"
    lines = [
        line("session_meta", id="a", cwd="/srv"),
        user(message),
        line("event_msg", type="user_message", message=message),
    ]
    with rules_of_the_first_release():
        store.add(write(home / "a.jsonl", jsonl(*lines)))
    store.redact(record=store.search("lemur list", phrase=True).results[0].id)
    assert not holds(store.path, "lemur")
    store.add(write(home / "a.jsonl", jsonl(*lines, user("Thanks."))))
    assert not holds(store.path, "lemur")


@pytest.mark.parametrize("before_the_cut", [0, 5, len(DOOR)])
def test_a_secret_may_straddle_two_parts_of_a_stream(before_the_cut):
    filler = b"filler line\n" * 100_000
    first_part = len(StreamRedactor().feed(filler))
    data = filler[: first_part - before_the_cut] + DOOR.encode() + filler + SAFE.encode()
    door, safe = frozenset(fingerprints(DOOR.encode())), frozenset(fingerprints(SAFE.encode()))
    earlier = EarlierIds(Removals(secrets=door | safe, forgotten_artifacts=frozenset(["0" * 64])))
    for start in range(0, len(data), 1 << 16):
        earlier.feed(data[start : start + (1 << 16)])
    forms = [Redactor(False, secrets).clean(data)[0] for secrets in ((), door, safe, door | safe)]
    assert earlier.finish() == set(map(content_id, forms))
