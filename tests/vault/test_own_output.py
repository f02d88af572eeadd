"""Output is lattice's own only when nothing else can have printed a part of it."""

import json

import pytest

from lattice.sources.own_output import is_own_command, is_own_reply, is_own_tool
from tests.support import claude_record, jsonl, tool_result, tool_use, write

REPLY = '{"query":"heron","abstained":false,"results":[]}'


def spellings(script):
    arguments = {"command": script, "description": "Look it up"}
    in_code = f"const r = await tools.exec_command({{cmd: {json.dumps(script)}}}); text(r.output);"
    return script, arguments, json.dumps(arguments), f"command: {script}\ndescription: Look it up", in_code


@pytest.mark.parametrize(
    "script",
    [
        "lattice search 'a; b && c'",
        "cd app && .venv/bin/lattice --store ../s why HEAD 2>&1 | head -n 20",
        "lattice ls\nlattice handoff 1234567 | grep -i goal",
        "TZ=UTC python -m lattice blame a.py",
        "bash -lc 'lattice show HEAD'",
        r"& 'C:\my tools\lattice.exe' search heron",
        r"C:\Windows\powershell.exe -NoProfile -Command '.venv\Scripts\lattice show HEAD'",
    ],
)
def test_own_commands(script):
    assert all(map(is_own_command, spellings(script)))


@pytest.mark.parametrize(
    "script",
    [
        "lattice search heron\nmake test",
        "lattice search heron & make",
        "make; lattice show HEAD",
        "lattice export 1234567 | python count.py",
        "lattice show HEAD | cat - notes.md",
        "lattice run -- make",
        "pwsh -Command 'lattice ls; make'",
        "echo command: lattice search heron",
        "lattice search 'heron",
    ],
)
def test_other_commands(script):
    assert not any(map(is_own_command, spellings(script)))


def test_tools():
    assert all(
        map(is_own_tool, ["mcp__lattice__memory_list", "lattice_memory_blame", "context_vault_obs_get"])
    )
    assert not any(map(is_own_tool, ["memory_search", "mcp__notes__memory_get", "superlattice_memory_get"]))


def test_replies():
    assert is_own_reply(f"Exit code: 0\nOutput:\n{REPLY}\n{REPLY[:40]}")
    assert is_own_reply(json.dumps(json.loads(REPLY), indent=2))
    assert not is_own_reply(f"{REPLY}\n3 tests failed") and not is_own_reply(f"3 tests failed\n{REPLY}")


def test_under_a_bare_name_the_reply_decides(store):
    assert store.put("the heron note", tool="memory_search").archived
    assert not store.put(REPLY, tool="memory_search").archived


@pytest.mark.parametrize(
    ("tool", "command", "is_found"),
    [("Bash", "lattice search x\nmake", True), ("memory_search", "x", True), ("Bash", "lattice ls", False)],
)
def test_what_a_search_of_the_log_finds(store, home, tool, command, is_found):
    call = claude_record("s1", 0, "assistant", tool_use("t", tool, command=command))
    result = claude_record("s1", 1, "user", tool_result("t", "the heron socket refused"))
    store.add(write(home / "s1.jsonl", jsonl(call, result)))
    assert bool(store.search("heron socket refused").results) is is_found
