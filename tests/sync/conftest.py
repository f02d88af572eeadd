import base64
import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from lattice import Store
from tests.support import require_posix
from tests.sync.servers import PASSWORD, USER, http_server, ssh_server


@pytest.fixture(autouse=True)
def no_outside_settings(home, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith(("_proxy", "_askpass"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")


@pytest.fixture
def hub(home):
    subprocess.run(["git", "init", "-q", "--bare", home / "hub.git"], check=True)
    return home / "hub.git"


@pytest.fixture
def machine(home):
    """Makes a store in a folder of its own: a clone of `clone`, or a new one with the remote `origin`."""
    with ExitStack() as stores:

        def make(name, origin=None, *, clone=None, key=None):
            store = Store.clone(str(clone), home / name, key=key) if clone else Store.init(home / name)
            if origin:
                store.add_remote("origin", str(origin), key=key)
            return stores.enter_context(store)

        yield make


@pytest.fixture
def helper(home):
    """A git credential helper that answers from `password`, and notes in `calls` what it was asked."""
    require_posix("a script as git's credential helper")
    folder = home / "helper"
    folder.mkdir()
    (folder / "password").write_text(PASSWORD)
    (folder / "run").write_text(
        f'#!/bin/sh\necho "$1" >> {folder}/calls\n'
        f'echo username={USER}\necho "password=$(cat {folder}/password)"\n'
    )
    (folder / "run").chmod(0o700)
    (home / ".gitconfig").write_text(f"[credential]\n\thelper = {folder}/run\n")
    return folder


@pytest.fixture
def web(home, hub, helper):
    with http_server(home) as server:
        yield server


@pytest.fixture(scope="session")
def ssh_config(tmp_path_factory):
    with ssh_server(tmp_path_factory.mktemp("sshd")) as config:
        yield config


@pytest.fixture
def ssh(ssh_config, monkeypatch):
    monkeypatch.setenv("GIT_SSH_COMMAND", f"ssh -F {ssh_config}")


@pytest.fixture
def key(home):
    return home / "memory.key"


@pytest.fixture(params=["plain", "encrypted"])
def any_key(request, key):
    """No key, and then a key."""
    return key if request.param == "encrypted" else None


@pytest.fixture
def without_git(home, helper, monkeypatch):
    """lattice finds no git, though the tests and their servers do. No credential helper runs then."""
    monkeypatch.setattr(
        shutil, "which", lambda name, real=shutil.which, **k: name != "git" and real(name, **k)
    )
    login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    (home / ".gitconfig").write_text(f"[http]\n\textraHeader = Authorization: Basic {login}\n")


@pytest.fixture(params=["path", "http", "ssh", "http without git", "ssh without git"])
def url(request, hub):
    """The hub, by each way of reaching it."""
    if request.param.endswith("without git"):
        request.getfixturevalue("without_git")
    if request.param.startswith("http"):
        return f"{request.getfixturevalue('web').url}/hub.git"
    if request.param.startswith("ssh"):
        request.getfixturevalue("ssh")
        return f"hub:{hub}"
    return str(hub)
