import json
import subprocess
from pathlib import Path

import pytest

from tests.hosts.real.hosts import (
    FACT,
    assert_healthy,
    bare_environment,
    build_output,
    command,
    connect,
    run,
    search,
)
from tests.hosts.real.model import Call
from tests.support import lattice

pytestmark = pytest.mark.real_hosts


@pytest.fixture(autouse=True)
def config(home, project, model):
    connect("codex", model)
    return home / ".codex/config.toml"


def codex(*arguments):
    return run("codex", "exec", "-s", "workspace-write", *arguments, DUMMY_KEY="dummy")


def trust_hooks():
    """What the user does under /hooks, through the same calls."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command("codex", "app-server"), env=bare_environment(), **pipes) as server:

        def ask(method, **params):
            print(
                json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True
            )
            return next(r for r in map(json.loads, server.stdout) if r.get("id") == method)["result"]

        ask("initialize", clientInfo={"name": "test", "version": "1"})
        (listed,) = ask("hooks/list", cwds=[str(Path.cwd())])["data"]
        assert len(listed["hooks"]) == 6 and not listed["warnings"]
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
        ask(
            "config/batchWrite", edits=[{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}]
        )


@pytest.mark.parametrize("flags", [(), ("--global",)])
def test_direct_calls_are_archived_untouched_and_found_over_mcp(model, flags):
    lattice("install", "codex", *flags)
    trust_hooks()
    output = build_output(lines=150)
    model.script = [
        Call("exec_command", {"cmd": "cat build.txt"}),
        Call("memory_search", {"query": "kestrel gateway", "detail": "full"}, "mcp__lattice"),
        "The bittern release is ready.",
    ]
    codex("-m", "scripted", "Check the bittern release")
    shell, found = model.results()
    assert output in shell and FACT in found and '"observations"' in found
    assert "memory_search" in json.dumps(model.requests[0]["tools"])
    assert search("bittern release is ready", "--phrase")[0]["agent"] == "codex"
    assert_healthy()


def test_the_default_models_scripts_get_their_data(model):
    lattice("install", "codex")
    trust_hooks()
    build_output(lines=600)
    model.script = [
        Call(
            "exec",
            'const r = await tools.exec_command({cmd: "cat build.txt"}); text(r.output.includes("48213"));',
        ),
        Call("exec", 'text(await tools.mcp__lattice__memory_search({query: "kestrel gateway"}));'),
        "The bittern release is ready.",
    ]
    codex("Check the bittern release")
    script, found = model.results()
    assert script.rstrip().endswith("true") and FACT in found
    assert search("bittern release is ready", "--phrase")[0]["agent"] == "codex"
    assert_healthy()


def test_doctor_agrees_with_codex_about_trust(config):
    lattice("install", "codex", "--global")
    codex("-m", "scripted", "Say something about godwits")
    lattice("search", "--phrase", "godwits", exits=1)
    assert b"/hooks" in lattice("doctor", exits=1).stdout
    trust_hooks()
    assert_healthy()
    lattice("install", "codex", "--global", "--store", Path.home() / ".lattice")  # Changes the command.
    assert b"/hooks" in lattice("doctor", exits=1).stdout
    lattice("uninstall", "codex", "--global")
    assert config.read_text().startswith("# Mine.") and "mcp_servers" not in config.read_text()
    codex("-m", "scripted", "Still starting?")


def test_a_private_session_is_not_saved(model):
    lattice("install", "codex")
    trust_hooks()
    run(
        "codex",
        "exec",
        "-m",
        "scripted",
        "Say something about godwits",
        DUMMY_KEY="dummy",
        LATTICE_PRIVATE="1",
    )
    codex("-m", "scripted", "Say something about avocets")
    lattice("add", "--all")
    lattice("search", "--phrase", "godwits", exits=1)
    assert search("avocets", "--phrase")
