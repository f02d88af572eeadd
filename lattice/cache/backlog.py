"""Lets a small `add` leave its indexing to the next reader.

Loading the cache's code and committing to the text index take a fifth of an `add` of one turn, which a hook
runs far more often than anyone searches. The file `backlog` has a byte for each event that was left. It
changes only under the cache's lock.
"""

from pathlib import Path

from lattice.cache.folder import CacheFolder
from lattice.errors import StoreBusy
from lattice.system.files import read_if_present, remove_file
from lattice.system.lock import locked

MOST_EVENTS = 100
"""Indexing so many adds less than a tenth of a second to a search."""


def postpone(folder: CacheFolder, events: int) -> bool:
    """Leaves `events` more for the next reader. Returns False if the caller is to catch up instead."""
    try:
        with locked(folder.lock, timeout=0):
            total = len(read_if_present(_file(folder)) or b"") + max(events, 1)
            if total <= MOST_EVENTS:
                _file(folder).write_bytes(bytes(total))
    except (StoreBusy, OSError):
        return False
    return total <= MOST_EVENTS


def exists(folder: CacheFolder) -> bool:
    """Returns whether an `add` has returned that the cache does not reflect yet."""
    return _file(folder).exists()


def clear(folder: CacheFolder) -> None:
    """Notes that the cache has caught up. The caller holds the lock."""
    remove_file(_file(folder))


def _file(folder: CacheFolder) -> Path:
    return folder.path / "backlog"
