"""The log of failures that happened where no one was looking, such as in a hook. `status` shows it."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from lattice.errors import InvalidArgument
from lattice.system import clock
from lattice.system.rotating_log import RotatingLog

_LOG_BYTES = 32 * 1024
_MESSAGE_CHARACTERS = 500
_NOT_RECORDED = "Saving failed, and the cause could not be recorded. Is the disk full?"


class Notice(Struct, frozen=True):
    """One warning, with its time in ISO 8601."""

    time: str
    message: str


class WarningLog:
    """A store's newest warnings. To add one call `lattice.commit.warnings.warn`, which redacts it."""

    def __init__(self, store: Path, name: str = "warnings") -> None:
        self._log = RotatingLog(store / f"{name}.jsonl", Notice, _LOG_BYTES)
        self._lost_marker = store / f"{name}.lost"
        self.paths = self._log.paths

    def append_redacted(self, message: str) -> None:
        """Appends the start of a message, or else notes that a warning was lost. Never raises.

        The whole message must have been redacted already: half of a secret would not be recognised.
        """
        shortened = message[:_MESSAGE_CHARACTERS].encode("utf-8", "replace").decode()
        try:
            self._log.append(Notice(clock.iso(clock.now()), shortened))
            self._lost_marker.unlink(missing_ok=True)
        except (OSError, InvalidArgument):
            with suppress(OSError):  # An empty file fits even on a full disk.
                self._lost_marker.touch()

    def clear(self) -> None:
        """Deletes every warning."""
        for path in (*self.paths, self._lost_marker):
            path.unlink(missing_ok=True)

    def notices(self) -> list[Notice]:
        """Returns the warnings, oldest first, with one more at the end if a warning could not be written."""
        notices = self._log.entries()
        with suppress(FileNotFoundError):
            lost_at = self._lost_marker.stat().st_mtime_ns // 1_000_000
            notices.append(Notice(clock.iso(lost_at), _NOT_RECORDED))
        return notices
