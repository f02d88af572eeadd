"""Starts a lattice command that nobody waits for."""

import subprocess
import sys
from pathlib import Path


def start_in_background(store: Path, *arguments: str) -> None:
    """Starts `lattice ARGUMENTS` on `store`, and returns at once.

    The command has no terminal and none of our pipes: a host waits until a hook's output is closed, and
    may then kill the hook's whole process group.
    """
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        [sys.executable, "-P", "-m", "lattice", "--store", str(store), *arguments],
        cwd=store.parent,  # Not the session's folder, which may be a worktree that is about to be removed.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
