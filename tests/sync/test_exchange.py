"""`sync`: by hand, against another machine, and in the background when a session ends."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lattice import LatticeError, Store
from lattice.hosts.dispatch import answer
from tests.hosts.test_hooks import hook, warnings
from tests.support import agent_log, has, lattice, say


def test_a_machine_that_loses_the_race_pulls_and_pushes_again(machine, hub, monkeypatch):
    laptop, desktop = machine("laptop", hub), machine("desktop", hub)
    say(laptop, "s1", "the laptop's plover")
    say(desktop, "s2", "the desktop's plover")
    push = laptop.push

    def overtaken(remote):
        desktop.sync()
        return push(remote)

    monkeypatch.setattr(laptop, "push", overtaken)
    report = laptop.sync()
    assert report.pull.conversations_added == 1 and report.push.changed
    assert has(laptop, "desktop's plover") and has(machine("third", clone=hub), "laptop's plover")


def test_machines_that_sync_at_once_all_succeed(machine, hub):
    stores = [machine(f"machine{n}", hub) for n in range(3)]
    for number, store in enumerate(stores):
        say(store, f"s{number}", f"plover number {number}")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda store: lattice("--store", store.path, "sync"), stores))
    assert len(machine("last", clone=hub).ls()) == 3


def test_offline_the_logs_are_saved_and_the_failure_shows_until_a_push_works(store, hub):
    store.add_remote("origin", str(hub))
    away = hub.rename(hub.with_name("away"))
    agent_log(store, "s1", "written on a train")
    with pytest.raises(LatticeError):
        store.sync(background=True)
    assert has(store, "on a train") and "The last sync failed" in warnings(store)
    for host in ("claude", "codex"):
        reply = json.loads(hook(host, "SessionStart", session_id=host).reply)
        assert "The last sync failed" in reply["systemMessage"]
    assert "The last sync failed" in answer("pi", lambda: b'{"type": "session_start"}').warnings[0]
    away.rename(hub)
    assert store.sync().push.changed
    assert warnings(store) == "" and hook("claude", "SessionStart", session_id="s9").reply is None


@pytest.mark.parametrize(
    ("host", "settings"), [("claude", ".claude/settings.local.json"), ("codex", ".codex/hooks.json")]
)
def test_the_end_of_a_session_syncs_without_waiting(store, hub, machine, host, settings):
    store.add_remote("origin", str(hub))
    Store.install(host, sync=True)
    command = json.loads(Path(settings).read_text())["hooks"]["SessionEnd"][0]["hooks"][0]["command"]
    log = agent_log(store, "s1", "the last dunlin")
    payload = json.dumps({"hook_event_name": "SessionEnd", "session_id": "s1", "transcript_path": str(log)})
    with store._repository.write_lock(None):  # So the sync cannot have ended when the hook does.
        done = subprocess.run(command, shell=True, input=payload.encode(), capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
    deadline = time.monotonic() + 120
    while not store.status().remotes[0].last_sync or store.status().remotes[0].ahead:
        assert time.monotonic() < deadline, warnings(store)
        time.sleep(0.1)
    assert has(machine("desktop", clone=hub), "last dunlin")


def test_installing_again_without_sync_turns_it_off(store):
    settings = Path(".claude/settings.local.json")
    Store.install("claude", sync=True)
    assert settings.read_text().count("--sync") == 1
    Store.install("claude")
    assert "--sync" not in settings.read_text()
