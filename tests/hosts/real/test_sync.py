import time

import pytest

from lattice import Store
from tests.hosts.real.hosts import connect
from tests.hosts.real.test_claude import claude
from tests.hosts.real.test_codex import codex, trust_hooks
from tests.hosts.real.test_pi import pi
from tests.support import git, has, lattice

pytestmark = pytest.mark.real_hosts


@pytest.mark.parametrize("host", ["claude", "codex", "pi"])
def test_a_sessions_end_syncs_to_a_remote(model, home, host):
    connect(host, model)
    lattice("install", host, "--sync")
    git(home / "hub.git", "init", "--bare")
    lattice("remote", "add", "origin", home / "hub.git")
    model.script = ["The bittern release is ready."]
    if host == "codex":
        trust_hooks()
        codex("-m", "scripted", "Check the release")
    else:
        {"claude": claude, "pi": pi}[host](model, "Check the release")
    deadline = time.monotonic() + 60  # The push runs in the background.
    while not git(home / "hub.git", "for-each-ref") and time.monotonic() < deadline:
        time.sleep(0.5)
    lattice("clone", home / "hub.git", home / "copy")
    with Store(home / "copy") as copy:
        assert has(copy, "bittern release is ready")
