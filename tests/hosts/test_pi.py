"""What `lattice hook pi` answers. The extension that asks is tested in `real/`."""

import json
import os
from pathlib import Path

import pytest

from lattice.hosts.dispatch import answer
from tests.support import has, jsonl, long_output, say, write

LONG = long_output("api", middle="the hidden wagtail")


def send(kind, ctx=None, **fields):
    payload = {"type": kind, "ctx": {"sessionId": "s1", "pid": os.getpid()} | (ctx or {})} | fields
    reply = answer("pi", lambda: json.dumps(payload).encode()).reply
    return reply and json.loads(reply)


def blocks(text):
    return [{"type": "text", "text": text}]


def result(text, **fields):
    return send("tool_result", toolName="bash", toolCallId="c1", content=blocks(text), **fields)


def receipt(reply):
    return json.loads(reply["content"][0]["text"])


def tool(name, **arguments):
    return json.loads(send("tool", name=name, arguments=arguments)["text"])


def configure(text):
    write(Path(".pi/context-vault.json"), text if isinstance(text, str) else json.dumps(text))


def warnings(store):
    return " ".join(warning.message for warning in store.status().warnings)


def test_a_cut_output_is_archived_whole_with_how_it_ended(store, home):
    spill = str(write(home / "spill.log", LONG))
    shown = f"{LONG[-500:]}\n\n[Full output: {spill}]\n\nCommand exited with code 2"
    reply = result(shown, isError=True, details={"truncation": {"content": shown}, "fullOutputPath": spill})
    assert reply["details"] == {"fullOutputPath": spill} and receipt(reply)["error"]
    assert store.raw(receipt(reply)["id"]).decode() == f"{LONG}\n\nCommand exited with code 2"


def test_without_its_file_a_cut_output_is_swapped_only_if_pi_kept_the_whole(store):
    cut = {"details": {"fullOutputPath": "gone.log"}}
    assert result(LONG[-20_000:], **cut) is None
    reply = result(LONG[-20_000:], structuredContent={"output": LONG, "truncated": False}, **cut)
    assert receipt(reply)["bytes"] == len(LONG)


def test_small_results_and_a_scripts_calls_pass_untouched(store):
    assert result("a small snipe") is None and result(LONG, parentToolCallId="c0") is None
    assert has(store, "small snipe") and has(store, "hidden wagtail")


def test_every_next_action_names_a_tool_that_pi_has(store):
    first = receipt(result(LONG))["next_action"]
    assert LONG.startswith(tool(first["tool"], **first["arguments"])["text"])
    for search in ("context_vault_obs_search", "memory_search"):
        step = tool(search, query="wagtail")["results"][0]["next_action"]
        assert "hidden wagtail" in tool(step["tool"], **step["arguments"])["text"]


def test_observation_search_takes_pi_context_vaults_parameters(store):
    say(store, "a", "A person mentions the wagtail.")
    for n in range(20):
        store.put(
            long_output(f"run{n}", middle=f"wagtail number {n}", lines=40), tool="bash" if n else "grep"
        )
    search = "context_vault_obs_search"
    assert len(tool(search, query="wagtail", toolName="grep")["results"]) == 1
    assert tool(search, query="number wagtail", matchMode="phrase")["results"] == []
    assert tool(search, query="person")["results"] == []
    assert len(tool(search, query="wagtail zeppelin", limit=3)["results"]) == 3
    text = send("tool", name=search, arguments={"query": "wagtail", "limit": 20, "maxBytes": 4096})["text"]
    assert len(text.encode()) <= 4096 and "abridged" not in json.loads(text)


def test_the_tools_are_described_without_a_store():
    tools = {tool["name"]: tool["parameters"] for tool in send("describe")["tools"]}
    assert {name: set(schema["properties"]) for name, schema in tools.items() if "vault" in name} == {
        "context_vault_obs_search": {"query", "matchMode", "toolName", "limit", "maxBytes"},
        "context_vault_obs_get": {"id", "query", "offset", "limit", "context"},
        "context_vault_status": set(),
    }


def test_a_models_mistake_is_its_own_to_read(store):
    assert "<= 20" in send("tool", name="memory_search", arguments={"query": "x", "limit": 99})["error"]
    assert "abcdef01" in send("tool", name="context_vault_obs_get", arguments={"id": "abcdef01"})["error"]
    assert warnings(store) == ""


def test_the_models_status_has_no_paths(store):
    store.warn(f"trouble in {store.path}")
    status = tool("context_vault_status")
    assert status["warnings"] == 1 and str(store.path) not in json.dumps(status)


def test_older_results_are_reduced_under_pressure(store):
    configure({"hotObservationCount": 1})
    image, messages = {"type": "image", "data": "A" * 500_000}, [{"role": "user", "content": "Read them."}]
    for n in range(3):
        call = {"type": "toolCall", "id": f"c{n}", "name": "read", "arguments": {"path": f"{n}.txt"}}
        content = [*blocks(long_output(f"part{n}", lines=300)), image]
        messages += [
            {"role": "assistant", "content": [call]},
            {"role": "toolResult", "toolCallId": f"c{n}", "content": content, "isError": n == 0},
        ]
    assert send("context", {"contextWindow": 100_000}, messages=messages) is None
    contents = send("context", {"contextWindow": 100_000, "systemPromptBytes": 250_000}, messages=messages)
    assert list(contents["contents"]) == ["2", "4"] and contents["contents"]["2"][1] == image
    oldest = json.loads(contents["contents"]["2"][0]["text"])
    assert (oldest["tool"], oldest["error"]) == ("read", True)
    assert "part0" in tool(oldest["next_action"]["tool"], id=oldest["id"])["text"]


def test_a_session_holds_a_lease_until_its_log_is_stored(store, home):
    header = {"type": "session", "version": 3, "id": "s1", "cwd": "/srv/shop"}
    said = {
        "type": "message",
        "id": "1",
        "parentId": None,
        "message": {"role": "user", "content": "a merlin"},
    }
    context = {"sessionFile": str(home / "s1.jsonl")}
    send("session_start", context)
    assert store.status().leases == 1
    write(home / "s1.jsonl", jsonl(header, said))
    send("session_shutdown", context)
    assert store.status().leases == 0 and has(store, "a merlin") and warnings(store) == ""


@pytest.mark.parametrize("name", ["replacementThresholdBytes", "archiveThresholdBytes"])
def test_the_threshold_goes_by_either_name(store, name):
    configure({name: 2000, "receiptMaxBytes": 700, "mapDebounceMs": 5})
    send("session_start")
    assert len(result(LONG[:3000])["content"][0]["text"]) <= 700 and "mapDebounceMs" in warnings(store)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"archiveThresholdBytes": 1, "replacementThresholdBytes": 1}, "old name"),
        ({"archiveThresholdBytes": 0}, "archiveThresholdBytes cannot be 0"),
        ({"targetContextRatio": 0.9}, "lower than softContextRatio"),
        ("[]", "JSON object"),
        ("{", "not JSON"),
    ],
)
def test_bad_settings_stop_archiving_but_not_reading(store, settings, cause):
    earlier = receipt(result(LONG))
    configure(settings)
    assert result(LONG + "more") is None and cause in warnings(store)
    assert tool("context_vault_obs_get", id=earlier["id"])["total_bytes"] == len(LONG)


def test_the_commands(store, monkeypatch):
    configure({"retentionDays": 2, "projectQuotaBytes": 1 << 20})
    monkeypatch.setenv("LATTICE_NOW", "2026-03-01T00:00:00Z")
    result(LONG)
    assert f"1 result, {len(LONG) / 1024:.1f} KiB of 1.0 MiB" in send("command", args="")["text"]
    assert json.loads(send("command", args="status-json")["text"])["artifacts"] == 1
    assert "ok    integrity" in send("command", args="doctor")["text"]
    assert "Usage" in send("command", args="dance")["error"]
    monkeypatch.setenv("LATTICE_NOW", "2026-03-05T00:00:00Z")
    assert "Removed 1 artifact," in send("command", args="gc")["text"]
