"""What the tools show: one project of `~/.lattice`, and to Codex no more than it passes on."""

import json
from contextlib import closing

import pytest
from mcp.types import Implementation

from lattice import Store
from lattice.hosts.server import MemoryServer
from tests.hosts import test_pi as pi
from tests.hosts.test_hooks import hook
from tests.hosts.test_server import answer, call, talk, text
from tests.support import claude_log, say, write


@pytest.fixture
def everything(home, monkeypatch):
    """The global store, with a conversation and a tool result of each of two projects."""
    with Store.init(home) as store:
        for name in ("shop", "shop-clinic"):
            folder = write(home / name / "src/a.py", "").parent
            (home / name / ".git").mkdir()
            log = claude_log(name, f"The heron plan of {name}.").replace(
                "/srv/shop", folder.parent.as_posix()
            )
            store.add(write(home / f"{name}.jsonl", log))
            hook(
                "codex",
                "PostToolUse",
                cwd=str(folder),
                session_id=f"new-{name}",
                tool_response=f"heron run, {name}",
            )
        store.warn("trouble in shop-clinic")
        monkeypatch.chdir(home / "shop/src")
        yield store


def test_no_tool_shows_another_project(everything):
    found = answer(call(everything, "memory_search", query="heron"))["results"]
    assert sorted(result["text"] for result in found) == ["The heron plan of shop.", "heron run, shop"]
    for result in everything.search("heron").results:
        for name in filter(None, (result.id, result.conversation)):
            assert call(everything, "memory_get", id=name).is_error == ("clinic" in result.text)
    assert "clinic" not in text(call(everything, "memory_explain", query="heron"))
    assert [row["session"] for row in answer(call(everything, "memory_list"))["conversations"]] == ["shop"]
    assert answer(call(everything, "memory_list", project="~/shop-clinic"))["conversations"] == []
    for name in ("shop-clinic", "~/shop-clinic.jsonl:1"):
        assert call(everything, "memory_get", id=name).is_error
    status = answer(call(everything, "memory_status"))
    assert status["conversations"] == 1 and "clinic" not in json.dumps(status)


def test_pis_tools_are_confined_too(everything):
    for search in ("memory_search", "context_vault_obs_search"):
        found = pi.tool(search, query="heron")["results"]
        assert found and "clinic" not in json.dumps(found)
    foreign = everything.search("clinic").results[0].id
    assert "error" in pi.send("tool", name="context_vault_obs_get", arguments={"id": foreign})


def test_an_agent_started_in_the_home_does_not_see_the_projects_below(everything, home, monkeypatch):
    monkeypatch.chdir(home)
    assert answer(call(everything, "memory_search", query="heron"))["results"] == []


def test_the_user_can_widen_the_scope(everything, monkeypatch):
    monkeypatch.setenv("LATTICE_MCP_SCOPE", "all")
    assert len(answer(call(everything, "memory_search", query="heron"))["results"]) == 4
    monkeypatch.setenv("LATTICE_MCP_SCOPE", "every")
    assert "LATTICE_MCP_SCOPE" in text(call(everything, "memory_status"))


@pytest.mark.parametrize("known_by", ["its name", "the installed settings"])
def test_replies_to_codex_fit_and_lose_nothing(store, monkeypatch, known_by):
    body = 'plover "quoted"\n' * 2500
    artifact = store.put(body).artifact
    say(store, "a", *(f"plover {n} " + '"filler" words\n' * 200 for n in range(30)))
    name = "codex-mcp-client" if known_by == "its name" else "test"
    if name == "test":
        monkeypatch.setenv("LATTICE_MCP_CLIENT", "codex")

    async def scenario(client):
        wide = {"query": "plover", "limit": 30, "budget": 0, "max_bytes": 32_768}
        results, offset = [await client.call_tool("memory_search", wide)], 0
        while offset < len(body):
            results.append(
                await client.call_tool("memory_get", {"id": artifact, "offset": offset, "limit": 32_768})
            )
            offset = answer(results[-1])["byte_end"]
        return results

    with closing(MemoryServer(store.path, [])) as server:
        found, *pages = talk(server, scenario, client_info=Implementation(name=name, version="1"))
    assert all(len(json.dumps(text(result))) < 12_000 for result in (found, *pages))
    assert answer(found)["results"] and "".join(answer(page)["text"] for page in pages) == body
