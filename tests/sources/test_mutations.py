"""Seeded properties: whatever happens to a log, nothing crashes and nothing valid is lost."""

import copy
import gzip
import json
import random

import msgspec
import pytest
import zstandard

from lattice.sources.registry import AGENTS
from tests.sources.samples import DOCUMENTS, FILES, LINE_LOGS, document, jsonl, parse, read_bytes, spoken
from tests.sources.test_reader import zipped

ROUNDS = 100
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1e308,
    10**30,
    "",
    "x",
    "\ud800",
    "{",
    [],
    [None],
    [[]],
    ["x"],
    [{}],
    {},
    {"text": 1},
    {"type": []},
]
ODD_BYTES = [b"", b'"', b"\\", b"{", b"}", b"[", b"]", b",", b":", b"\0", b"\xff", b"\r", b"\\ud800", b"null"]


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for member in value.values() if isinstance(value, dict) else value:
            yield from containers(member)


def reshaped(value, rng):
    """A copy with a member or two removed, or replaced by something of another type."""
    value = copy.deepcopy(value)
    for _ in range(rng.randint(1, 2)):
        holders = list(containers(value))
        holder = rng.choice(holders or [[0]])
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[key] = copy.deepcopy(rng.choice(ODD_VALUES + holders))
        if rng.random() < 0.2:
            del holder[key]
    return value


def garbled(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        data = data[:at] + rng.choice(ODD_BYTES) + data[at + rng.choice([0, 1, 1, 20, len(data)]) :]
    return data


def assert_encodable(reading):
    """msgspec refuses a lone surrogate anywhere."""
    headings = [(log.identity, log.title, log.cwd, log.session, log.parent) for log in reading.logs]
    assert msgspec.json.encode([reading.events, reading.errors, reading.others, reading.records, headings])


@pytest.mark.parametrize("name", FILES)
def test_a_log_of_any_shape_is_read_or_explained(name):
    rng = random.Random(name)
    for _ in range(ROUNDS):
        if name in LINE_LOGS:
            data = "".join(json.dumps(line) + "\n" for line in reshaped(LINE_LOGS[name][1], rng)).encode()
        else:
            data = json.dumps(reshaped(DOCUMENTS[name][1], rng)).encode()
        reading = read_bytes(data)
        assert reading.logs or reading.others, data
        assert_encodable(reading)


@pytest.mark.parametrize("agent", AGENTS)
def test_every_adapter_survives_every_formats_records(agent):
    rng = random.Random(agent)
    records = [
        json.loads(record.data) for _, data, _ in FILES.values() for record in read_bytes(data).records
    ]
    for record in records * 5:
        parsed = parse(agent, reshaped(record, rng))
        assert msgspec.json.encode(parsed) and all(isinstance(e.text, str) and e.text for e in parsed.events)


@pytest.mark.parametrize("name", FILES)
def test_garbled_bytes_are_stored_exactly_or_explained(name):
    rng = random.Random(name)
    for _ in range(ROUNDS):
        data = garbled(FILES[name][1], rng)
        reading = read_bytes(data)
        assert (
            reading.others or reading.bodies == [data] or all(log.pointer or log.line for log in reading.logs)
        ), data
        assert reading.others or reading.logs, data
        assert_encodable(reading)


@pytest.mark.parametrize("name", LINE_LOGS)
def test_a_garbled_line_costs_no_other_line(name):
    rng = random.Random(name)
    agent, records, _ = LINE_LOGS[name]
    for _ in range(ROUNDS):
        lines = [jsonl(record) for record in records]
        victim = rng.randrange(len(lines))
        kept = [
            said for n, line in enumerate(lines) if n != victim for said in spoken(parse(agent, line).events)
        ]
        lines[victim] = garbled(lines[victim][:-1], rng) + b"\n"
        found = read_bytes(b"".join(lines)).said
        assert [said for said in kept if said not in found] == [], b"".join(lines)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_misshapen_message_costs_no_other_message(name):
    rng = random.Random(name)
    agent, data, _ = FILES[name]
    records = read_bytes(data).records
    for _ in range(ROUNDS):
        victim = rng.choice([record for record in records if record.pointer != "/conversations/0"])
        kept = [said for r in records if r is not victim for said in spoken(parse(agent, r.data).events)]
        changed = data.replace(victim.data, json.dumps(reshaped(json.loads(victim.data), rng)).encode())
        found = read_bytes(changed).said
        assert [said for said in kept if said not in found] == [], changed


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress, lambda data: zipped({"a.json": data})])
def test_a_garbled_archive_is_read_or_explained(pack):
    rng = random.Random(0)
    packed = pack(document([DOCUMENTS["chatgpt"][1]] * 3))
    for _ in range(ROUNDS * 5):
        reading = read_bytes(garbled(packed, rng))
        assert reading.logs or reading.others
