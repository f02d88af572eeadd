import os
import subprocess
import sys
import time

from lattice.store.leases import Leases


def test_a_lease_ends_with_its_process_even_before_that_is_reaped(tmp_path):
    leases = Leases(tmp_path)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        assert leases.hold("../s", process.pid) and leases.live() == {"../s"}
        process.kill()
        deadline = time.monotonic() + 60
        while leases.live() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert leases.live() == set()
    assert not leases.hold("s", process.pid)
    leases.drop_dead()
    assert list((tmp_path / "leases").iterdir()) == []


def test_a_reused_pid_holds_nothing(tmp_path):
    Leases(tmp_path).hold("s", os.getpid())
    (path,) = (tmp_path / "leases").iterdir()
    path.write_text(path.read_text().replace('"birth":"', '"birth":"earlier '))
    assert Leases(tmp_path).live() == set()


def test_another_hosts_lease_lasts_a_day(tmp_path, monkeypatch):
    monkeypatch.setenv("LATTICE_NOW", "2026-03-01T12:00")
    Leases(tmp_path).hold("s", os.getpid())
    monkeypatch.setenv("LATTICE_HOST", "desktop")
    assert Leases(tmp_path).live() == {"s"}
    monkeypatch.setenv("LATTICE_NOW", "2026-03-02T12:00")
    assert Leases(tmp_path).live() == set()


def test_releasing_one_session_leaves_the_others(tmp_path):
    leases = Leases(tmp_path)
    for session in "ab":
        leases.hold(session, os.getpid())
    leases.release("a")
    leases.drop_dead()
    assert leases.live() == {"b"}
