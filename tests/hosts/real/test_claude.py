import json
import subprocess
from pathlib import Path

import pytest

from tests.hosts.real.hosts import FACT, assert_healthy, build_output, connect, first_json, run, search
from tests.hosts.real.model import Call
from tests.support import lattice, write

pytestmark = pytest.mark.real_hosts


def claude(model, *arguments):
    return run(
        "claude",
        *("--permission-mode", "default", "--allowedTools", "Bash,Grep,Agent", "-p", *arguments),
        **connect("claude", model),
    )


def follow(result):
    step = first_json(result)["results"][0]["next_action"]
    return Call(f"mcp__lattice__{step['tool']}", step["arguments"])


def offered(model):
    return {tool["name"] for tool in model.requests[-1]["tools"]}


@pytest.mark.parametrize("flags", [(), ("--global",)])
def test_a_receipt_hides_a_fact_that_search_and_get_recover(model, flags):
    lattice("install", "claude", *flags)
    output = build_output()
    model.script = [
        Call("Bash", {"command": "sh build.sh"}),
        Call("mcp__lattice__memory_search", {"query": "kestrel gateway"}),
        follow,
        "The bittern release is ready.",
    ]
    claude(model, "Check the bittern release")
    receipt, _, window = model.results()
    assert receipt.startswith('{"type":"lattice_receipt"') and first_json(receipt)["bytes"] == len(output)
    assert "48213" not in json.dumps(model.requests[1]) and FACT in window
    assert "mcp__lattice__memory_get" in {tool["name"] for tool in model.requests[0]["tools"]}
    assert search("bittern release is ready", "--phrase")[0]["agent"] == "claude"
    assert_healthy()


def test_each_shape_is_swapped_or_passes_untouched(model):
    lattice("install", "claude")
    write(Path("wide.txt"), "".join(f"match {n} {'wide ' * 30}\n" for n in range(200)))
    model.script = [
        Call("Bash", {"command": "echo small"}),
        Call("Bash", {"command": "echo the curlew test failed; exit 3"}),
        Call("Read", {"file_path": str(Path("wide.txt").absolute())}),
        Call("Grep", {"pattern": "match", "path": "wide.txt", "output_mode": "content"}),
    ]
    claude(model, "Look around")
    small, failed, read, grep = model.results()
    assert small.startswith("small") and "curlew" in failed and "match 100 wide" in read
    assert first_json(grep)["type"] == "lattice_receipt"
    assert search("curlew test failed", "--phrase", "--role", "tool")[0]["observations"]
    assert_healthy()


def test_a_subagents_log_is_imported_and_compaction_loses_nothing(model):
    lattice("install", "claude")
    task = {"description": "Look", "prompt": "Look", "subagent_type": "general-purpose"}
    model.script = [Call("Agent", task | {"run_in_background": False}), "The subagent saw a dunlin."]
    claude(model, "Delegate the sandpiper survey")
    claude(model, "-c", "/compact")
    assert len(json.loads(lattice("ls", "--json").stdout)["conversations"]) >= 2
    assert search("subagent saw a dunlin", "--phrase", "--role", "assistant")
    assert search("sandpiper survey", "--role", "user")
    assert_healthy()


def test_a_store_in_a_subfolder_is_served_until_uninstall(model, project, monkeypatch):
    lattice("init", "service")
    monkeypatch.chdir(project / "service")
    lattice("install", "claude")
    claude(model, "Say something about avocets")
    assert "mcp__lattice__memory_search" in offered(model) and search("avocets")
    lattice("uninstall", "claude")
    claude(model, "Say something about godwits")
    assert not any("lattice" in name for name in offered(model))
    lattice("search", "--phrase", "godwits", exits=1)


def test_a_linked_worktree_uses_its_main_checkouts_store(model, project, home, monkeypatch):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "commit", "--quiet", "--allow-empty", "-m", "Begin"], check=True)
    subprocess.run([*git, "worktree", "add", "--quiet", home / "branch"], check=True)
    monkeypatch.chdir(home / "branch")
    lattice("install", "claude")
    claude(model, "Say something about avocets")
    monkeypatch.chdir(project)
    assert "mcp__lattice__memory_search" in offered(model) and search("avocets")
