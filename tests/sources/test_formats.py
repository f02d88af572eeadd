"""What holds for every format."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from lattice.errors import InvalidArgument
from lattice.sources.registry import AGENTS
from tests.sources.samples import DOCUMENTS, FILES, LINE_LOGS, jsonl, parse, read_bytes, read_file

ROOT = Path(__file__).parents[2]


def test_every_adapter_has_a_sample_and_is_documented():
    # Their logs are not one JSON file, or are known only by their paths.
    tested_apart = {"aider", "crush", "kilo", "openhands", "roo"}
    assert {agent for agent, _, _ in FILES.values()} == set(AGENTS) - tested_apart
    manual = (ROOT / "docs/agents.md").read_text(encoding="utf-8")
    assert [agent for agent in AGENTS if f"| `{agent}` |" not in manual] == []


@pytest.mark.parametrize("name", FILES)
def test_a_format_is_known_by_content_and_comes_back_exactly(tmp_path, name):
    agent, data, said = FILES[name]
    reading = read_file(tmp_path / "no-extension", data)
    assert (reading.log.agent, reading.said, reading.bodies) == (agent, said, [data])
    assert reading.others == reading.errors == []


@pytest.mark.parametrize("name", sorted(set(FILES) - {"sharegpt"}))
def test_a_result_names_its_call(name):
    events = read_bytes(FILES[name][1]).events
    assert all(event.call == "c1" for event in events if event.kind.startswith("tool"))
    assert all(event.tool == "shell" for event in events if event.kind == "tool_call")


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_pointer_leads_to_its_record(name):
    records = read_bytes(FILES[name][1]).records
    assert records
    for record in records:
        value = DOCUMENTS[name][1]
        for key in record.pointer.split("/")[1:]:
            value = value[int(key) if isinstance(value, list) else key]
        assert json.loads(record.data) == value


@pytest.mark.parametrize("name", LINE_LOGS)
def test_a_growing_log_keeps_its_agent_and_identity(tmp_path, name):
    data = FILES[name][1]
    stages = [read_file(tmp_path / "log.jsonl", data[:size]).logs for size in range(0, len(data), 11)]
    whole = read_file(tmp_path / "log.jsonl", data).log
    assert {(log.agent, log.identity) for logs in stages for log in logs} == {(whole.agent, whole.identity)}


@pytest.mark.parametrize("name", FILES)
def test_identity_does_not_depend_on_the_folder(tmp_path, name):
    here, there = (read_file(tmp_path / folder / "log", FILES[name][1]).log for folder in "ab")
    assert here.identity == there.identity != ()


@pytest.mark.parametrize("name", LINE_LOGS)
@pytest.mark.parametrize("damage", [b'{"type": "us', b"warning: disk full", b"\0\0\0", b"[1, 2]"])
def test_a_damaged_first_line_is_reported_and_the_rest_is_read(name, damage):
    agent, data, said = FILES[name]
    reading = read_bytes(damage + b"\n" + data)
    assert (reading.log.agent, reading.said) == (agent, said)
    assert [line for line, _ in reading.errors] == [1]


@pytest.mark.parametrize("name", LINE_LOGS)
def test_unknown_records_are_passed_over_in_silence(name):
    agent, data, said = FILES[name]
    novelty = jsonl({"type": "next-release", "detail": [1]})
    reading = read_bytes(novelty * 60 + data + novelty)
    assert (reading.log.agent, reading.said, reading.errors) == (agent, said, [])


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("data", [b"", b"{", b"42", b"null", b"[]", b"\xff\xfe", b'{"a":' * 100_000])
def test_a_record_that_is_no_object_is_an_error(agent, data):
    assert parse(agent, data).error


def test_the_chosen_adapter_overrides_detection():
    assert read_bytes(FILES["cursor"][1], adapter="generic").log.agent == "generic"
    assert read_bytes(FILES["anthropic"][1], adapter="cursor").log.agent == "cursor"


def test_an_unknown_adapter_is_refused_with_the_choices():
    with pytest.raises(InvalidArgument, match="claude-ai"):
        read_bytes(b"", adapter="../os")


def test_one_parser_imports_nothing_it_does_not_need():
    script = "import sys; from lattice.sources.registry import parser; parser('claude'); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True
    )
    modules = set(done.stdout.split())
    assert "lattice.sources.agents.claude" in modules
    assert not modules & {"sqlite3", "zstandard", "lattice.sources.reader", "lattice.sources.agents.codex"}


def test_the_example_logs_read_cleanly():
    readings = [read_file(path) for path in sorted((ROOT / "examples/logs").rglob("*.jsonl"))]
    assert [reading.log.agent for reading in readings] == ["claude", "claude", "codex", "pi"]
    assert not any(reading.errors or reading.others for reading in readings)
    assert any("changed the retry policy" in event.text for r in readings for event in r.events)
