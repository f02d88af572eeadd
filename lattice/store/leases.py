"""Leases: while a process lives, `gc` spares the observations of its session.

A lease is one small file under `leases/`. It needs no lock, since its name is the process's own,
and no sync, since a power cut ends the process too.
"""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from lattice.system import clock
from lattice.system.files import list_names, read_if_present, remove_file, write_atomically
from lattice.system.start_time import start_time
from objects_format import codec
from objects_format.errors import FormatError
from objects_format.ids import compound_id

FOREIGN_LIFETIME = clock.DAY
"""A process on another host or in another container cannot be seen, so its lease lasts this long."""


class Lease(Struct, frozen=True):
    """One process's hold on one session.

    `place` is the host and namespace in which `pid` has a meaning. `birth` is when that process started.
    """

    session: str
    place: str
    pid: int
    birth: str
    renewed: int

    def is_live(self) -> bool:
        """Returns whether the process still runs or, if it cannot be seen from here, renewed the lease
        lately.
        """
        if self.place != _pid_namespace():
            return clock.now() - self.renewed < FOREIGN_LIFETIME
        return start_time(self.pid) == self.birth


class Leases:
    """The leases of one store."""

    def __init__(self, store: Path) -> None:
        self._folder = store / "leases"

    def hold(self, session: str, pid: int) -> bool:
        """Takes or renews a lease, and returns False if no such process is running.

        A session may have several.
        """
        birth = start_time(pid)
        if birth is None:
            return False
        lease = Lease(session.encode("utf-8", "replace").decode(), _pid_namespace(), pid, birth, clock.now())
        holder = compound_id("holder", lease.place, str(pid), birth)[:16]
        self._folder.mkdir(exist_ok=True)
        write_atomically(self._folder / (_prefix(session) + holder), codec.encode(lease), durable=False)
        return True

    def release(self, session: str) -> None:
        """Ends every lease on a session."""
        for name in list_names(self._folder):
            if name.startswith(_prefix(session)):
                remove_file(self._folder / name)

    def live(self) -> set[str]:
        """Returns the sessions that a living process holds."""
        return {lease.session for name in list_names(self._folder) if (lease := self._if_live(name))}

    def drop_dead(self) -> None:
        """Deletes the leases whose processes have ended."""
        for name in list_names(self._folder):
            if not self._if_live(name):
                remove_file(self._folder / name)

    def _if_live(self, name: str) -> Lease | None:
        try:
            lease = codec.decode(read_if_present(self._folder / name) or b"", Lease)
        except FormatError:
            return None
        return lease if lease.is_live() else None


def _prefix(session: str) -> str:
    """Returns how the file names of a session's leases begin."""
    return compound_id("lease", session)[:24] + "-"


def _pid_namespace() -> str:
    """Returns the host's name and, on Linux, this process's pid namespace."""
    with suppress(OSError):
        return f"{clock.hostname()} {Path('/proc/self/ns/pid').readlink()}"
    return clock.hostname()
