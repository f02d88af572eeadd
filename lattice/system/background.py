"""Starts lattice itself: the command line for that, and a run of it that nobody waits for."""

import sys
from pathlib import Path


def lattice_command(*arguments: str) -> list[str]:
    """Names this interpreter in full, since a host's PATH is seldom the user's.

    `-P` keeps a folder named `lattice` in the host's working directory from being run instead.
    """
    return [sys.executable, "-P", "-m", "lattice", *arguments]


def start_in_background(store: Path, *arguments: str) -> None:
    """Starts `lattice ARGUMENTS` on `store`, and returns at once.

    The command has no terminal and none of our pipes: a host waits until a hook's output is closed, and
    may then kill the hook's whole process group.
    """
    import subprocess  # Every hook loads this module, and few start anything.

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        lattice_command("--store", str(store), *arguments),
        cwd=store.parent,  # Not the session's folder, which may be a worktree that is about to be removed.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
