"""Files as people save them give the same result as clean ones."""

import json

import pytest

from tests.sources.samples import (
    ASK,
    DOCUMENTS,
    FILES,
    LINE_LOGS,
    PLAIN,
    TALK,
    WHEN_MS,
    claude,
    document,
    jsonl,
    parse,
    read_bytes,
    read_file,
)

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16 without a bom": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\n") + "\n\t").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved(way):
    for agent, clean, said in FILES.values():
        data = SAVED[way](clean.decode())
        reading = read_bytes(data)
        assert (reading.log.agent, reading.said, reading.bodies) == (agent, said, [data])
        assert reading.others == reading.errors == []


@pytest.mark.parametrize("way", ["bom", "utf-16", "crlf", "blank lines"])
def test_saving_a_log_another_way_keeps_its_identity(way):
    data = jsonl(*PLAIN)
    assert read_bytes(SAVED[way](data.decode())).log.identity == read_bytes(data).log.identity


def recased(value, change):
    if isinstance(value, list):
        return [recased(item, change) for item in value]
    if not isinstance(value, dict) or "command" in value:
        return value
    return {
        change(key): change(item)
        if key in ("role", "type") and isinstance(item, str)
        else recased(item, change)
        for key, item in value.items()
    }


@pytest.mark.parametrize("change", [str.upper, str.capitalize])
@pytest.mark.parametrize("name", FILES)
def test_keys_and_roles_in_another_letter_case(name, change):
    agent, _, said = FILES[name]
    if name in LINE_LOGS:
        data = jsonl(*recased(LINE_LOGS[name][1], change))
    else:
        data = document(recased(DOCUMENTS[name][1], change))
    reading = read_bytes(data)
    assert (reading.log.agent, reading.said) == (agent, said)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("lines.json", jsonl(*PLAIN)),
        ("array.jsonl", document(PLAIN)),
        ("one-line.txt", json.dumps(PLAIN).encode()),
        ("one-line.zip", json.dumps({"messages": PLAIN}).encode()),
        ("line-each.json", b"[\n" + b",\n".join(jsonl(*PLAIN).splitlines()) + b"\n]"),
        ("pretty.jsonl", b"\n".join(map(document, PLAIN))),
    ],
)
def test_the_extension_and_the_layout_do_not_matter(tmp_path, name, data):
    reading = read_file(tmp_path / name, data)
    assert (reading.said, reading.bodies, reading.others) == (TALK, [data], [])


@pytest.mark.parametrize(
    "time",
    [
        "2026-08-20T10:00:00Z", "2026-08-20T10:00:00", "2026-08-20 10:00:00", "2026-08-20t10:00:00z",
        "2026-08-20T12:00:00+02:00", "2026-08-20T10:00:00.000000123Z", "2026-08-20 10:00:00 UTC",
        WHEN_MS // 1000, WHEN_MS / 1000, WHEN_MS, WHEN_MS * 1000, str(WHEN_MS), str(WHEN_MS // 1000),
    ],
)  # fmt: skip
def test_every_spelling_of_a_time(time):
    plain = {**PLAIN[0], "timestamp": time}
    for agent, record in [
        ("generic", plain),
        ("canonical", plain),
        ("claude", claude("user", ASK, timestamp=time)),
    ]:
        parsed = parse(agent, record)
        assert (parsed.events[0].time, parsed.error) == (WHEN_MS, None)


@pytest.mark.parametrize("time", ["01/02/2026", "yesterday", -5, "1969-12-31T00:00:00Z", "9999-01-01", 1e300])
def test_an_unclear_time_is_named_and_never_guessed(time):
    parsed = parse("generic", {**PLAIN[0], "timestamp": time})
    assert [(event.text, event.time) for event in parsed.events] == [(ASK, None)]
    assert str(time) in parsed.error


def test_an_unknown_role_is_named_and_not_taken_for_the_user():
    parsed = parse("generic", {"role": "critic", "content": ASK})
    assert parsed.events[0].role == "system" and "'critic'" in parsed.error


def test_a_named_speaker_is_a_person():
    (event,) = read_bytes(jsonl({"speaker": "Reviewer 2", "text": ASK})).events
    assert (event.role, event.name) == ("user", "Reviewer 2")


@pytest.mark.parametrize(
    ("spelled", "meant"),
    [
        (rb"\udcb2", "\ufffd"),
        (rb"\ud83d\ude00", "😀"),
        ("\u2028\u2029\u0085".encode(), "\u2028\u2029\u0085"),
        (rb"\u0000", "\0"),
        (b"\t", "\t"),
        ("é".encode() + b"\xff", "é\ufffd"),
    ],
)
def test_odd_characters_lose_nothing(spelled, meant):
    for clean in (
        jsonl(claude("user", "left ODD right")),
        document([{"role": "user", "content": "left ODD right"}]),
    ):
        data = clean.replace(b"ODD", spelled)
        reading = read_bytes(data)
        assert (reading.said, reading.bodies) == ([("user", "message", f"left {meant} right")], [data])


@pytest.mark.parametrize("number", [b"NaN", b"-Infinity", b"1e999", b"9" * 5000])
def test_odd_numbers_lose_nothing(number):
    assert (
        parse("generic", b'{"role": "user", "content": "kept", "cost": %s}' % number).events[0].text == "kept"
    )


def test_a_record_behind_a_run_of_nuls_is_read():
    assert read_bytes(jsonl(PLAIN[0]) + b"\0" * 4096 + jsonl(PLAIN[1])).said == TALK


def test_a_utf16_pair_may_straddle_two_blocks():
    for padding in ("", " "):
        data = jsonl({"role": "user", "content": padding + "😀" * 100_000}).decode().encode("utf-16")
        reading = read_bytes(data)
        assert reading.events[0].text.count("😀") == 100_000 and reading.bodies == [data]
