"""Each agent goes on with a session that lattice put back: its next request holds the earlier turns."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hosts.real.hosts import FACT, build_output, command, connect, run, run_command
from tests.hosts.real.model import Call
from tests.support import lattice

pytestmark = pytest.mark.real_hosts

AGENTS = ["claude", "codex", "pi", "gemini", "qwen"]
LOGS = {
    "claude": ".claude/projects",
    "codex": ".codex/sessions",
    "pi": ".pi/agent/sessions",
    "gemini": ".gemini/tmp",
    "qwen": ".qwen/projects",
}
HEADLESS = {
    "claude": ["--permission-mode", "default", "--allowedTools", "Bash,Agent", "-p"],
    "codex": ["-m", "scripted"],
    "pi": ["--approve", "--provider", "mock", "--model", "scripted", "-p"],
    "gemini": ["-m", "scripted", "-p"],
    "qwen": ["-p"],
}
PROMPT, REPLY = "Count the bitterns.", "There are eleven bitterns."


def ask(model, agent, prompt, *before):
    run(agent, *["exec"] * (agent == "codex"), *before, *HEADLESS[agent], prompt, **connect(agent, model))


def record(model, agent, prompt=PROMPT, *steps):
    """Runs a session, stores it, and returns its row of `ls`."""
    model.script = [*steps, REPLY]
    ask(model, agent, prompt)
    lattice("init")
    return stored()[0]


def stored():
    lattice("add", "--all")
    return [row for row in json.loads(lattice("ls", "--json").stdout)["conversations"] if not row["parent"]]


def resume(model, agent, name, prompt="And the herons?"):
    """Resumes a session for one more turn, and returns what the model was sent."""
    model.requests.clear()
    if agent == "codex":  # `codex resume` needs a terminal, and `codex exec resume` is the same without.
        plan = json.loads(lattice("resume", "--json", name).stdout)
        ask(model, agent, prompt, *plan["command"][1:])
    else:
        program = command(agent)[0]
        path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
        words = [sys.executable, "-m", "lattice", "resume", name, "--", *HEADLESS[agent], prompt]
        run_command(words, PATH=path, **connect(agent, model))
    sent = json.dumps(model.requests[-1])
    assert prompt in sent
    return sent


def made_up_secret(length):
    return ("x9Kw" * length)[:length]


def move_to_another_machine(project, home, monkeypatch, folder="app 🦆.v2"):
    """Clones the store to another home and path. Nothing else of this machine is left."""
    other = home.with_name(f"{home.name}-desktop")
    subprocess.run(["git", "init", "--quiet", other / folder], check=True)
    monkeypatch.setenv("HOME", str(other))
    monkeypatch.chdir(other / folder)
    lattice("clone", project / ".lattice", ".")
    shutil.rmtree(home)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_deleted_log_and_then_another_machine(model, agent, project, home, monkeypatch):
    session = record(model, agent)
    shutil.rmtree(home / LOGS[agent])
    sent = resume(model, agent, session["session"])
    assert PROMPT in sent and REPLY in sent
    (grown,) = stored()
    assert (grown["id"], grown["prompts"], grown["versions"]) == (session["id"], 2, 1)
    move_to_another_machine(project, home, monkeypatch)
    if agent == "qwen":
        assert b"nowhere else" in lattice("resume", session["id"], exits=2).stderr
        project.mkdir(parents=True)
    sent = resume(model, agent, session["id"], "And the egrets?")
    assert REPLY in sent and "And the herons?" in sent


@pytest.mark.parametrize("agent", AGENTS[:3])
@pytest.mark.parametrize("length", [11, 400], ids=["log grows", "log shrinks"])
def test_a_redacted_log(model, agent, home, length):
    """Codex's database still has the offset at which the original ended."""
    secret = made_up_secret(length)
    session = record(model, agent, f"{PROMPT} The code is {secret}.")
    lattice("redact", "--yes", stdin=secret)
    shutil.rmtree(home / LOGS[agent])
    sent = resume(model, agent, session["id"])
    assert REPLY in sent and "[REDACTED:" in sent and secret not in sent
    assert "And the herons?" in resume(model, agent, session["id"], "And the egrets?")


def test_claude_gets_its_side_files_in_a_folder_with_a_long_name(model, project, home, monkeypatch):
    build_output()
    task = {"description": "Look", "prompt": "Look", "subagent_type": "general-purpose"}
    steps = [Call("Bash", {"command": "sh build.sh"}), Call("Agent", task | {"run_in_background": False})]
    session = record(model, "claude", PROMPT, *steps, "The subagent saw a dunlin.")
    (before,) = home.glob(f".claude/projects/*/{session['session']}")
    files = {path.relative_to(before): path.read_bytes() for path in before.rglob("*.*")}
    assert len(files) == 3 and any(FACT.encode() in data for data in files.values())
    move_to_another_machine(project, home, monkeypatch, "/".join(["a long name 🦆" * 5] * 3))
    assert REPLY in resume(model, "claude", session["id"])
    ask(model, "claude", "A new session.")
    (folder,) = Path.home().glob(".claude/projects/*")  # So Claude Code names it as lattice does.
    assert {name: (folder / before.name / name).read_bytes() for name in files} == files


def test_claude_with_copies_in_two_other_projects(model, project, home, monkeypatch):
    session = record(model, "claude")
    (folder,) = home.glob(".claude/projects/*")
    shutil.copytree(folder, folder.with_name("-a-backup"))
    monkeypatch.chdir(project.rename(home / "moved"))
    assert REPLY in resume(model, "claude", session["id"])
    assert len(list(home.glob(f".claude/projects/*/{session['session']}.jsonl"))) == 2


@pytest.mark.parametrize("length", [0, 11, 400], ids=["exact", "log grows", "log shrinks"])
def test_a_codex_fork_gets_the_log_that_it_points_into(model, project, home, monkeypatch, length):
    """It points by a byte offset, which a redaction moves."""
    secret = made_up_secret(length)
    first = record(model, "codex", PROMPT + f" The code is {secret}." * 40)
    ask(model, "codex", "Now the grebes.", "fork", first["session"])
    (fork,) = [row for row in stored() if row["id"] != first["id"]]
    log = lattice("export", fork["id"]).stdout
    assert b'"history_base"' in log and REPLY.encode() not in log
    if secret:
        lattice("redact", "--yes", stdin=secret)
    move_to_another_machine(project, home, monkeypatch)
    sent = resume(model, "codex", fork["id"])
    assert REPLY in sent and "Now the grebes." in sent
