"""Stands between lattice and the disk, to stop it at any write, sync, rename or deletion."""

import errno
import io
import os
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock


@contextmanager
def before_each_step(folder, action):
    """Calls `action` with the name of each operation that is about to change a file under `folder`."""
    busy = False

    def step(name, path=folder):
        nonlocal busy
        if not busy and Path(path).is_relative_to(folder) and "cache" not in Path(path).parts:
            busy = True
            try:
                action(name)
            finally:
                busy = False

    class File(io.FileIO):
        def write(self, data):
            step("write", self.name)
            return super().write(data)

    def open_path(path, mode="r", buffering=-1, *arguments, real=Path.open, **options):
        if mode == "rb" or "b" not in mode:
            return real(path, mode, buffering, *arguments, **options)
        file = File(path, mode.replace("b", ""))
        return file if buffering == 0 else (io.BufferedRandom if "+" in mode else io.BufferedWriter)(file)

    def watched(name):
        real = getattr(os, name)

        def call(target, *arguments, **options):
            if name == "fsync":
                return step(name)  # What a sync is for, a power cut, cannot be staged here.
            if os.path.lexists(target):
                step(name, os.fsdecode(target))
            return real(target, *arguments, **options)

        return call

    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(Path, "open", open_path))
        for name in ("fsync", "replace", "unlink"):
            stack.enter_context(mock.patch.object(os, name, watched(name)))
        yield


class FullDisk:
    """Fails step `number`, whatever it is, and every write and sync after it."""

    def __init__(self, number):
        self._remaining = number

    def __call__(self, name):
        self._remaining -= 1
        if self._remaining == -1 or (self._remaining < 0 and name in ("write", "fsync")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
