import errno
import os
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from lattice.system import files
from lattice.system.files import write_atomically
from tests.support import write


@pytest.mark.posix("mode bits")
def test_a_mode_is_applied_exactly_and_otherwise_the_umask_decides(tmp_path):
    umask = os.umask(0o027)
    try:
        write_atomically(tmp_path / "exact", b"a", mode=0o664)
        write_atomically(tmp_path / "default", b"b")
    finally:
        os.umask(umask)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert modes == {"exact": 0o664, "default": 0o640}


def test_a_writer_waits_for_a_reader_only_where_open_files_block(tmp_path, monkeypatch):
    refusals, replace = [], os.replace

    def refusing(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(files, "OPEN_FILES_BLOCK", True)
    refusals += [PermissionError()] * 3
    write_atomically(tmp_path / "refs", b"first")
    monkeypatch.setattr(files, "OPEN_FILES_BLOCK", False)
    refusals += [PermissionError()]
    with pytest.raises(PermissionError):
        write_atomically(tmp_path / "refs", b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]


def test_a_file_is_replaced_while_another_thread_keeps_reading_it(tmp_path):
    path, seen = write(tmp_path / "refs", "0"), set()

    def read():
        while not done.is_set():
            seen.add(files.read_if_present(path))
            time.sleep(0.001)

    with ThreadPoolExecutor() as threads:
        done = Event()
        reading = threads.submit(read)
        try:
            for number in range(200):
                write_atomically(path, b"%d" % number, durable=False)
        finally:
            done.set()
        reading.result()
    assert seen and seen <= {b"%d" % number for number in range(200)}


@pytest.mark.posix("fcntl")
@pytest.mark.parametrize(("is_supported", "expected"), [(True, ["full"] * 2), (False, ["full", "plain"] * 2)])
def test_a_mac_flushes_its_drive_for_the_file_and_the_folder(tmp_path, monkeypatch, is_supported, expected):
    import fcntl

    calls = []

    def control(_, command):
        calls.append(command)
        if not is_supported:
            raise OSError(errno.ENOTSUP, "a network disk")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
        patch.setattr(fcntl, "fcntl", control)
        patch.setattr(os, "fsync", lambda _: calls.append("plain"))
        write_atomically(tmp_path / "refs", b"")
    assert calls == expected
