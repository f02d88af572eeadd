import asyncio
import json
import os
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

from lattice import Store
from lattice.hosts import replies
from lattice.hosts.server import MemoryServer, allowed_roots
from lattice.hosts.tools import MAX_WINDOW_REPLY_BYTES, TOOLS
from lattice.install.mcp_settings import mcp_config
from tests.support import agent_log, claude_log, has, long_output, say, write


def talk(server, scenario, **options):
    async def main():
        async with Client(server, **options) as client:
            return await scenario(client)

    return asyncio.run(main())


def call(store, name, roots=(), **arguments):
    with closing(MemoryServer(store and store.path, roots)) as server:
        return talk(server, lambda client: client.call_tool(name, arguments))


def text(result):
    return result.content[0].text


def answer(result):
    assert not result.is_error, text(result)
    assert result.structured_content is None
    return json.loads(text(result))


def test_only_sync_writes_and_nothing_destroys(store):
    tools = talk(MemoryServer(store.path, []), lambda client: client.list_tools()).tools
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["memory_sync"]
    assert [tool.name for tool in tools] == list(TOOLS)
    assert not any(tool.annotations.destructive_hint or tool.annotations.open_world_hint for tool in tools)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_printed_settings_start_a_server_that_sees_later_additions(store, home, mode):
    log = write(home / "exports/a.jsonl", claude_log("a", "Which queue?", "We chose the heron queue."))
    entry = mcp_config(store.path, [str(log.parent)])["mcpServers"]["lattice"]

    async def scenario(client):
        assert answer(await client.call_tool("memory_search", {"query": "heron"}))["results"] == []
        assert answer(await client.call_tool("memory_sync", {}))["conversations"] == 1
        say(store, "b", "The ibis cache is warm.")
        calls = (client.call_tool("memory_search", {"query": word}) for word in ("heron", "ibis") * 3)
        return [answer(result)["results"][0]["text"] for result in await asyncio.gather(*calls)]

    found = talk(StdioServerParameters(**entry, cwd=home), scenario, mode=mode)
    assert found == ["We chose the heron queue.", "The ibis cache is warm."] * 3


def test_search_takes_filters_and_explain_adds_the_trace(store):
    say(store, "a", "Is the heron queue durable?", "The heron queue is durable.")
    found = answer(call(store, "memory_search", query="heron queue", role="user"))
    assert found["untrusted"] and [result["role"] for result in found["results"]] == ["user"]
    explained = answer(call(store, "memory_explain", query="heron queue"))
    assert explained["results"] and explained["trace"]["channels"]


def test_numbers_as_strings_nulls_and_unknown_arguments_are_accepted(store):
    say(store, "a", "Is the heron queue durable?", "The heron queue is durable.")
    found = answer(call(store, "memory_search", query="heron", limit="1", phrase="true", role=None, mood="x"))
    assert len(found["results"]) == 1


def test_a_search_reply_is_mostly_evidence_unless_asked_for_in_full(store):
    say(
        store,
        "s1",
        *(f"The heron queue {n} drains slowly. " + "It backs up at night. " * 20 for n in range(6)),
    )
    brief = call(store, "memory_search", query="heron queue")
    first, second, *_ = results = answer(brief)["results"]
    assert sum(len(result["text"]) for result in results) > 0.65 * len(text(brief))
    assert "null" not in text(brief) and "sha256" not in text(brief)
    assert first["title"] and first["source"]["path"] and second["source"].keys() == {"line"}
    assert answer(call(store, "memory_get", id=second["id"]))["text"] == second["text"]
    full = answer(call(store, "memory_search", query="heron queue", detail="full"))["results"][0]
    assert len(full["source"]["sha256"]) == len(full["id"]) == 64


def test_an_abstention_offers_the_nearest(store):
    say(store, "s1", "We chose the heron queue.")
    reply = answer(call(store, "memory_search", query="which sonata did the heron rehearse on stage"))
    assert reply["abstained"] and reply["results"] == [] and "other words" in reply["note"]
    assert [result["text"] for result in reply["nearest"]] == ["We chose the heron queue."]


def test_a_next_action_leads_to_the_match(store):
    store.put(long_output("api", middle="the egret port is 7443"), tool="Bash")
    step = answer(call(store, "memory_search", query="egret port"))["results"][0]["next_action"]
    assert "7443" in answer(call(store, step["tool"], **step["arguments"]))["text"]


@pytest.mark.parametrize("query", ["null", "[1]", '{"a": 1}', "42"])
def test_a_query_that_looks_like_json_is_text(store, query):
    artifact = store.put(f"first\nvalue {query}\n").artifact
    assert answer(call(store, "memory_get", id=artifact, query=query))["matches"][0]["line"] == 2


@pytest.mark.parametrize("filler", ["word ", "\x01", '"', "語"])
def test_a_window_is_bounded_whatever_the_id_names(store, filler):
    body = "\n".join(["needle " + filler * 3000] * 40)
    store.add(write(store.path.parent / "a.jsonl", claude_log("a", body)), message=body)
    conversation = store.ls()[0].id
    for name in (store.put(body).artifact, conversation, f"{conversation}:1", "HEAD"):
        for query in ("", "needle"):
            result = call(store, "memory_get", id=name, limit=10**9, query=query)
            assert len(text(result).encode()) <= MAX_WINDOW_REPLY_BYTES
            assert answer(result).get("truncated") or answer(result)["abridged"]


def test_paging_returns_every_byte(store):
    body = "\x02é" * 20_000
    artifact, pages, offset = store.put(body).artifact, [], 0
    while offset < len(body.encode()):
        page = answer(call(store, "memory_get", id=artifact, offset=offset, limit=32_768))
        pages, offset = [*pages, page["text"]], page["byte_end"]
    assert "".join(pages) == body


def test_a_search_reply_keeps_to_max_bytes(store):
    say(store, "a", *(f"plover {n} " + "filler words " * 200 for n in range(30)))
    for size in (4096, 12_288):
        result = call(store, "memory_search", query="plover", limit=30, budget=0, max_bytes=size)
        assert len(text(result).encode()) <= size and answer(result)["results"]


def test_a_flood_of_import_errors_is_abridged(store, home):
    log = write(home / "exports/a.jsonl", claude_log("a", "hello") + "{broken\n" * 2000)
    result = call(store, "memory_sync", [log.parent])
    assert len(text(result)) <= replies.DEFAULT_REPLY_BYTES
    assert answer(result)["abridged"] and answer(result)["events_added"] == 1


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("memory_get", {"id": "abcdef0123"}, "abcdef0123"),
        ("memory_get", {"id": "HEAD", "offset": -1}, "offset"),
        ("memory_search", {"query": "x", "max_bytes": 10**6}, "32768"),
        ("memory_search", {"query": "x", "agent": "hal"}, "no agent 'hal'"),
        ("memory_search", {}, "query"),
        ("memory_forget", {}, "no tool 'memory_forget'"),
        ("memory_sync", {}, "LATTICE_ALLOWED_ROOTS"),
    ],
)
def test_a_wrong_call_is_told_why(store, name, arguments, cause):
    result = call(store, name, **arguments)
    assert result.is_error and cause in text(result) and len(text(result)) < 2500


def test_with_no_store_the_server_starts_and_says_what_to_do():
    result = call(None, "memory_status")
    assert result.is_error and "lattice init" in text(result)


def test_status_shows_warnings(store):
    store.warn("the disk was full")
    assert "the disk was full" in text(call(store, "memory_status"))


@pytest.mark.posix("symbolic links")
def test_sync_cannot_be_led_out_of_the_roots(store, home):
    root = write(home / "exports/deep/ok.jsonl", claude_log("ok", "the public stork")).parent.parent
    private = write(home / "exports-private/no.jsonl", claude_log("no", "the private stork"))
    (root / "deep/link.jsonl").symlink_to(private)
    (root / "deep/door").symlink_to(private.parent)
    store.add_later(private)
    for path in (private, root / "../exports-private", root / "deep/link.jsonl", root / "deep/door/no.jsonl"):
        result = call(store, "memory_sync", [root], path=str(path))
        assert result.is_error and "outside the allowed roots" in text(result)
    assert "NUL" in text(call(store, "memory_sync", [root], path=f"{root}/\0"))
    assert answer(call(store, "memory_sync", [root]))["conversations"] == 1
    assert has(store, "public stork") and not has(store, "private stork")


def test_the_roots_come_from_the_environment_alone(store, home, monkeypatch):
    Store.init(store.path.parent, roots=[home]).close()
    assert allowed_roots() == []
    monkeypatch.setenv("LATTICE_ALLOWED_ROOTS", os.pathsep.join(["", "~/a", " ", str(home / "b")]))
    assert allowed_roots() == [home / "a", home / "b"]


def test_a_mistyped_root_is_named_and_does_not_stop_the_server(store, monkeypatch):
    monkeypatch.setenv("LATTICE_ALLOWED_ROOTS", "~chat-exports")
    result = call(store, "memory_sync", allowed_roots())
    assert result.is_error and "~chat-exports" in text(result)


def test_an_installed_server_imports_the_projects_own_logs_and_no_others(store, home, monkeypatch):
    agent_log(store, "s1", "our own heron")
    foreign = agent_log(store, "s2", "a foreign heron", folder=home / "other")
    write(home / "exports/s3.jsonl", claude_log("s3", "an exported heron"))
    store.configure("sources.roots", [str(home / "exports")])
    assert call(store, "memory_sync").is_error
    Store.install("claude")
    (project,) = json.loads((home / ".claude.json").read_text())["projects"].values()
    monkeypatch.setenv(
        "LATTICE_MCP_AGENT_LOGS", project["mcpServers"]["lattice"]["env"]["LATTICE_MCP_AGENT_LOGS"]
    )
    assert call(store, "memory_sync", path=str(foreign)).is_error
    reply = call(store, "memory_sync")
    assert answer(reply)["conversations"] == 1 and foreign.name not in text(reply)
    assert [hit.text for hit in store.search("heron", phrase=True).results] == ["our own heron"]


def test_list_takes_filters_and_drops_rows_that_do_not_fit(store):
    for day in range(1, 13):
        say(store, f"s{day}", f"Day {day} " + "and so on " * 8, day=f"2026-03-{day:02}")
    found = answer(call(store, "memory_list", until="2026-03-02"))
    assert ([row["session"] for row in found["conversations"]], found["truncated"]) == (["s2", "s1"], False)
    found = answer(call(store, "memory_list", max_bytes=4096))
    assert found["truncated"] and "abridged" not in found and 4 < len(found["conversations"]) < 12


def test_get_adds_the_messages_around_a_record_within_its_size(store):
    say(store, "s1", "Before.", "long " * 50_000, "The heron.", "After.")
    found = answer(call(store, "memory_get", id="s1:3", context=2))
    assert found["text"] == "The heron." and "abridged" not in found
    texts = [message["text"] for message in found["before"] + found["after"]]
    assert [text[-6:] for text in texts][::2] == ["efore.", "After."] and texts[1].endswith("…")
