"""Leases: while a process lives, `gc` spares the observations of its session.

A lease is one small file under `leases/`. It needs no lock, since its name is the process's own,
and no sync, since a power cut ends the process too.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from lattice.system import clock
from lattice.system.files import list_names, read_if_present, write_atomically
from objects_format import codec
from objects_format.errors import FormatError
from objects_format.ids import compound_id

FOREIGN_LIFETIME = clock.DAY
"""A process on another host or in another container cannot be seen, so its lease lasts this long."""


class Lease(Struct, frozen=True):
    """`pid` means something only in `place`; `birth` tells the process from a later one with its pid."""

    session: str
    place: str
    pid: int
    birth: str
    renewed: int

    def is_live(self) -> bool:
        if self.place != _place():
            return clock.now() - self.renewed < FOREIGN_LIFETIME
        return _birth(self.pid) == self.birth


class Leases:
    def __init__(self, store: Path) -> None:
        self._folder = store / "leases"

    def hold(self, session: str, pid: int) -> bool:
        """Takes or renews a lease, unless no such process is running. A session may have several."""
        birth = _birth(pid) if 0 < pid < 2**31 else None
        if birth is None:
            return False
        lease = Lease(session.encode("utf-8", "replace").decode(), _place(), pid, birth, clock.now())
        holder = compound_id("holder", lease.place, str(pid), birth)[:16]
        self._folder.mkdir(exist_ok=True)
        write_atomically(self._folder / (_prefix(session) + holder), codec.encode(lease), durable=False)
        return True

    def release(self, session: str) -> None:
        for name in list_names(self._folder):
            if name.startswith(_prefix(session)):
                (self._folder / name).unlink(missing_ok=True)

    def live(self) -> set[str]:
        """The sessions that a living process holds."""
        return {lease.session for name in list_names(self._folder) if (lease := self._if_live(name))}

    def drop_dead(self) -> None:
        for name in list_names(self._folder):
            if not self._if_live(name):
                (self._folder / name).unlink(missing_ok=True)

    def _if_live(self, name: str) -> Lease | None:
        try:
            lease = codec.decode(read_if_present(self._folder / name) or b"", Lease)
        except FormatError:
            return None
        return lease if lease.is_live() else None


def _prefix(session: str) -> str:
    return compound_id("lease", session)[:24] + "-"


def _place() -> str:
    """The host and, on Linux, the pid namespace."""
    with suppress(OSError):
        return f"{clock.hostname()} {Path('/proc/self/ns/pid').readlink()}"
    return clock.hostname()


# `_birth` says when a process started, or None if it has ended. Signal 0 would not do: it succeeds
# for a zombie and for a reused pid, and on Windows it kills.

if sys.platform == "linux":

    def _birth(pid: int) -> str | None:
        try:
            status = Path(f"/proc/{pid}/stat").read_bytes()
        except (FileNotFoundError, ProcessLookupError):
            return None
        fields = status.rpartition(b")")[2].split()  # The name before these may hold anything.
        state, ticks_since_boot = fields[0], fields[19]
        boot = read_if_present(Path("/proc/sys/kernel/random/boot_id")) or b""
        return None if state in (b"Z", b"X") else f"{boot.decode().strip()} {int(ticks_since_boot)}"

elif sys.platform == "win32":

    def _birth(pid: int) -> str | None:
        import ctypes

        query_limited_information, still_active = 0x1000, 259
        kernel = ctypes.WinDLL("kernel32")
        kernel.OpenProcess.restype = ctypes.c_void_p
        handle = ctypes.c_void_p(kernel.OpenProcess(query_limited_information, False, pid))
        if not handle:
            return None
        status, times = ctypes.c_ulong(), [ctypes.c_uint64() for _ in range(4)]
        kernel.GetExitCodeProcess(handle, ctypes.byref(status))
        kernel.GetProcessTimes(handle, *map(ctypes.byref, times))
        kernel.CloseHandle(handle)
        return str(times[0].value) if status.value == still_active else None

else:

    def _birth(pid: int) -> str | None:
        import subprocess

        command = ["ps", "-o", "stat=", "-o", "lstart=", "-p", str(pid)]
        environment = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}
        fields = subprocess.run(command, capture_output=True, text=True, env=environment).stdout.split()
        return " ".join(fields[1:]) if fields and not fields[0].startswith("Z") else None
