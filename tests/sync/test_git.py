"""Transfers follow the user's git settings for the network, and nothing else of git's."""

import os
import socket
import stat
import subprocess

import psutil
import pytest

from lattice.errors import Declined, InvalidArgument, RemoteUnreachable
from lattice.sync.transport import git_program
from tests.support import git, has, lattice, require_posix, say, write
from tests.sync.servers import PASSWORD, USER, free_port
from tests.sync.support import over, refs


def script(path, text):
    require_posix("shell scripts")
    write(path, f"#!/bin/sh\n{text}\n").chmod(0o700)
    return path


def checkout(store):
    subprocess.run(["git", "init", "-q", store.path.parent], check=True)
    return store.path.parent / ".git"


@pytest.fixture
def work_ssh(home):
    """Stands in for ssh with the right key, where the usual one fails."""
    write(home / ".gitconfig", "[core]\n\tsshCommand = false\n")
    return script(home / "bin/ssh", 'for last; do :; done\nexec sh -c "$last"')


def test_the_projects_own_config_applies(machine, hub, work_ssh):
    laptop = machine("laptop", f"host:{hub}")
    say(laptop, "s", "hello")
    with pytest.raises(Declined):
        laptop.push()
    git(checkout(laptop), "config", "core.sshCommand", f"'{work_ssh}'")
    assert laptop.push().changed


def test_a_conditional_include_applies_with_or_without_a_checkout(machine, hub, work_ssh, home):
    write(home / "work.inc", f"[core]\n\tsshCommand = {work_ssh}\n")
    git(hub, "config", "--global", "includeIf.gitdir:~/work/.path", "~/work.inc")
    laptop = machine("work/laptop", f"host:{hub}")
    checkout(laptop)
    say(laptop, "s", "hello")
    laptop.push()
    assert has(machine("work/clone", clone=f"host:{hub}"), "hello")
    with pytest.raises(Declined):
        machine("personal/clone", clone=f"host:{hub}")


def test_instead_of_and_netrc_apply(machine, web, home):
    write(home / ".gitconfig", f'[url "{web.url}/"]\n\tinsteadOf = forge:\n')
    write(home / ".netrc", f"machine 127.0.0.1 login {USER} password {PASSWORD}\n")
    laptop = machine("laptop", "forge:hub.git")
    say(laptop, "s", "hello")
    assert laptop.push().changed
    git(checkout(laptop), "remote", "add", "origin", "forge:code.git")
    with pytest.raises(InvalidArgument, match="--force"):
        laptop.add_remote("code", f"{web.url}/code.git")


def test_no_hook_fires_and_the_checkout_is_left_alone(machine, hub, web, home, monkeypatch):
    laptop, desktop = machine("laptop", f"{web.url}/hub.git"), machine("desktop", f"{web.url}/hub.git")
    code = checkout(laptop)
    for folder in (home / "hooks", code / "hooks", laptop.path / "hooks", desktop.path / "hooks"):
        for hook in ("pre-push", "reference-transaction", "pre-auto-gc"):
            script(folder / hook, f"touch {home}/ran")
    git(hub, "config", "--global", "core.hooksPath", home / "hooks")
    git(hub, "config", "--global", "push.gpgSign", "true")
    before = sorted(code.rglob("*"))
    monkeypatch.setenv("GIT_DIR", str(code))  # As inside one of the user's own hooks.
    say(laptop, "s", "hello")
    laptop.push()
    desktop.pull()
    assert has(desktop, "hello") and not (home / "ran").exists() and sorted(code.rglob("*")) == before


@pytest.mark.parametrize("rule", ["insteadOf", "pushInsteadOf"])
def test_a_url_that_is_rewritten_to_a_path_runs_no_hook_there(machine, hub, home, ssh, rule):
    write(home / ".gitconfig", f'[url "/"]\n\t{rule} = hub:/\n')
    script(hub / "hooks/pre-receive", f"touch {home}/ran")
    laptop = machine("laptop", f"hub:{hub}")
    say(laptop, "s", "hello")
    with pytest.raises(Declined, match=r"runs no hook|not allowed"):
        laptop.push()
    assert not (home / "ran").exists()


@pytest.mark.posix("mode bits")
def test_a_shared_repository_stays_open_to_its_group(machine, home):
    hub = home / "shared.git"
    subprocess.run(["git", "init", "-q", "--bare", "--shared=group", hub], check=True)
    laptop = machine("laptop", hub)
    say(laptop, "s", "hello")
    umask = os.umask(0o077)
    try:
        laptop.push()
    finally:
        os.umask(umask)
    assert (hub / "refs/lattice").stat().st_mode & stat.S_IRWXG == stat.S_IRWXG
    assert all(path.stat().st_mode & stat.S_IRGRP for path in hub.rglob("*"))


@over("ssh")
def test_a_sha256_repository_is_named_as_such(machine, url, home):
    git(home / "new.git", "init", "-q", "--bare", "--object-format=sha256")
    laptop = machine("laptop", url.replace("hub.git", "new.git"))
    say(laptop, "s", "hello")
    with pytest.raises(Declined, match="--object-format=sha1"):
        laptop.push()


@pytest.mark.parametrize("has_git", [True, False])
def test_being_offline_is_told_from_being_refused(machine, web, ssh, home, request, has_git):
    if not has_git:
        request.getfixturevalue("without_git")
    is_offline = {
        f"{home}/unmounted/hub.git": True,
        f"http://127.0.0.1:{free_port()}/hub.git": True,
        f"ssh://127.0.0.1:{free_port()}/hub.git": True,
        f"{web.url}/nowhere.git": False,
        f"hub:{home}/nowhere.git": False,
    }
    laptop = machine("laptop")
    for number, (url, expected) in enumerate(is_offline.items()):
        laptop.add_remote(f"r{number}", url)
        with pytest.raises(Declined) as failure:
            laptop.pull(f"r{number}")
        assert isinstance(failure.value, RemoteUnreachable) == expected, failure.value


def test_a_silent_server_is_given_up_on_when_nobody_watches(machine, monkeypatch):
    monkeypatch.setattr(git_program, "SILENCE_SECONDS", 0.5)
    monkeypatch.setattr(git_program, "has_terminal", lambda: False)
    before = set(psutil.Process().children(recursive=True))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        laptop = machine("laptop", f"http://127.0.0.1:{silent.getsockname()[1]}/hub.git")
        with pytest.raises(RemoteUnreachable, match="silence"):
            laptop.pull()
    assert (
        set(psutil.Process().children(recursive=True)) == before and not (laptop.path / "transfer").exists()
    )


def test_nothing_is_asked_without_a_terminal(machine, hub, web, home, monkeypatch):
    (home / ".gitconfig").unlink()
    monkeypatch.delenv("GIT_TERMINAL_PROMPT")
    laptop = machine("laptop", f"{web.url}/hub.git")
    assert b"prompts disabled" in lattice("--store", laptop.path, "push", exits=1).stderr and not refs(hub)
