"""Reading needs no writing, and a hard limit gives a message instead of a traceback."""

import ctypes
import os
import subprocess
import sys

import pytest

from tests.support import claude_log, say, write


def run(*arguments, before, **environment):
    command = [sys.executable, "-P", "-m", "lattice", *arguments]
    done = subprocess.run(command, capture_output=True, preexec_fn=before, env=os.environ | environment)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done


def obey_file_modes():
    """Root may write anywhere until it drops that capability."""
    drop_from_bounding_set, override_file_modes = 24, 1
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(drop_from_bounding_set, override_file_modes, 0, 0, 0)


def listing(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize("has_cache", [True, False])
@pytest.mark.posix("mode bits")
def test_a_read_only_store_answers_and_is_left_as_it_was(store, tmp_path, has_cache):
    log = say(store, "s1", "the first heron")
    say(store, "s2", "the second heron")
    conversation = store.search("first heron").results[0].conversation
    store.put("a pending heron")
    store.close()
    if not has_cache:
        subprocess.run(["rm", "-r", store.path / "cache"], check=True)
    before = listing(store.path)

    def read(*arguments):
        done = run(*arguments, before=obey_file_modes, TMPDIR=str(tmp_path))
        assert done.returncode == 0, done.stderr
        return done.stdout

    subprocess.run(["chmod", "-R", "a-w", store.path], check=True)
    try:
        assert b"a pending heron" in read("search", "heron")
        assert b"second" not in read("search", "heron", "--at", "HEAD~1")
        assert read("export", conversation) == log.read_bytes()
        assert b"2 conversations" in read("status")
    finally:
        subprocess.run(["chmod", "-R", "u+w", store.path], check=True)
    assert listing(store.path) == before
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", [("search", "heron"), ("ls",), ("status",), ("inspect",)])
@pytest.mark.posix("resource limits")
def test_a_full_disk_is_named_and_the_cache_is_kept(store, command):
    import resource

    say(store, "s1", "the first heron")
    store.put("3 passed")
    store.close()
    build = (store.path / "cache/current").read_text()
    done = run(*command, before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert done.returncode == 2 and b"cannot be written" in done.stderr
    assert (store.path / "cache/current").read_text() == build


@pytest.mark.parametrize(("failure", "status"), [(MemoryError, 2), (KeyboardInterrupt, 130)])
def test_an_interruption_gives_no_traceback(store, monkeypatch, failure, status):
    from lattice.cli.main import run as run_in_process

    def fail(*_, **__):
        raise failure

    monkeypatch.setattr("lattice.Store.status", fail)
    assert run_in_process(["status"]) == status


@pytest.mark.posix("resource limits")
def test_a_macs_limit_on_open_files_is_enough(store, home):
    import resource

    for number in range(300):
        write(home / f"logs/{number}.jsonl", claude_log(f"s{number}", f"heron number {number}"))
    for command in (["add", home / "logs"], ["search", "heron"], ["gc"], ["verify", "--sources"]):
        done = run(*command, before=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
        assert done.returncode == 0, done.stderr


@pytest.mark.posix("symbolic links")
def test_a_temporary_folder_behind_a_link_as_on_a_mac_changes_nothing(cli, home, monkeypatch):
    direct = cli("demo")
    (home / "private").mkdir()
    (home / "var").symlink_to("private")
    monkeypatch.setattr("tempfile.tempdir", str(home / "var"))
    assert direct.status == 0 and cli("demo") == direct
    assert list((home / "private").iterdir()) == []
