"""When a process started, which tells it from a later process that was given the same pid.

Sending signal 0 would not do: it succeeds for a zombie and for a reused pid, and on Windows it kills.
"""

import sys
from pathlib import Path

from lattice.system.files import read_if_present


def start_time(pid: int) -> str | None:
    """Returns a text that stays the same while the process runs, or None if it is not running."""
    if not 0 < pid < 2**31:
        return None
    return _from_proc(pid) if sys.platform == "linux" else _from_psutil(pid)


def _from_psutil(pid: int) -> str | None:
    import psutil

    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else str(process.create_time())
    except psutil.Error:
        return None


def _from_proc(pid: int) -> str | None:
    """Reads the boot's id and the clock ticks from the boot to the start of the process.

    Importing psutil would add about 20 ms to each `put` that takes a lease. On Linux its start times
    also shift when the clock is set, which would end a living process's lease.
    """
    try:
        status = Path(f"/proc/{pid}/stat").read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return None
    fields = status.rpartition(b")")[2].split()  # The program's name, before these, may hold anything.
    state = fields[0]
    ticks_since_boot = int(fields[19])
    if state in (b"Z", b"X"):  # A zombie, or dead.
        return None
    boot_id = read_if_present(Path("/proc/sys/kernel/random/boot_id")) or b""
    return f"{boot_id.decode().strip()} {ticks_since_boot}"
