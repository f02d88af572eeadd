"""The time and the machine's name. Inside lattice a time is milliseconds since the epoch.

`LATTICE_NOW` and `LATTICE_HOST` override what the system says.
"""

import os
import sys
import time
from datetime import UTC, date, datetime, timedelta

from lattice.errors import InvalidArgument

DAY = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PLAUSIBLE = range(946_684_800_000, 4_102_444_800_000)
"""The years 2000 to 2099. A stored time outside them would break a snapshot, or mislead `gc`."""


def now() -> int:
    """Returns the current time. Raises `InvalidArgument` if the clock cannot be right."""
    if not is_plausible():
        source = "LATTICE_NOW" if os.environ.get("LATTICE_NOW") else "This machine's clock"
        side = "before the year 2000" if _unchecked_now() < _PLAUSIBLE.start else "after the year 2099"
        raise InvalidArgument(f"{source} gives a time {side}.", "Set it right, and try again.")
    return _unchecked_now()


def is_plausible() -> bool:
    """Returns whether the clock gives a time from 2000 to 2099."""
    return _unchecked_now() in _PLAUSIBLE


def _unchecked_now() -> int:
    fixed = os.environ.get("LATTICE_NOW")
    return parse(fixed, "LATTICE_NOW") if fixed else time.time_ns() // 1_000_000


def hostname() -> str:
    """Returns this machine's name, on one line and never empty."""
    name = os.environ.get("LATTICE_HOST")
    if not name:
        name = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME")
    return " ".join((name or "").split()) or "localhost"


def parse(text: str, what: str = "The time") -> int:
    """Reads ISO 8601, taking a time without a zone as UTC. `what` names the value in the error."""
    try:
        return from_datetime(datetime.fromisoformat(text.strip()))
    except ValueError:
        raise InvalidArgument(
            f"{what} is {text!r}, which is not an ISO 8601 time.",
            "Write it as 2026-08-20 or 2026-08-20T10:00:00Z.",
        ) from None


def from_datetime(when: datetime) -> int:
    """Converts to milliseconds, taking a time without a zone as UTC."""
    return (when.replace(tzinfo=when.tzinfo or UTC) - _EPOCH) // timedelta(milliseconds=1)


def to_datetime(milliseconds: int) -> datetime:
    """Converts to a datetime in UTC."""
    return _EPOCH + timedelta(milliseconds=milliseconds)


def reread_zone() -> None:
    """Makes this process notice that TZ has changed."""
    if sys.platform == "win32":  # Python has no `tzset` there.
        import ctypes

        ctypes.CDLL("ucrtbase")._tzset()
    else:
        time.tzset()


def to_local(milliseconds: int) -> datetime:
    """Converts to a datetime in the user's zone (TZ), with the offset that held at that time."""
    when = to_datetime(milliseconds)
    try:
        return when.astimezone()
    except (OverflowError, OSError):  # Windows knows no zone at the start of 1970, or before.
        return when


def from_local(when: datetime) -> int:
    """Converts to milliseconds, taking a time without a zone as local."""
    try:
        return from_datetime(when.astimezone())
    except (OverflowError, OSError, ValueError):  # The system knows no zone for the first and last years.
        return from_datetime(when)


def start_of(day: date) -> int:
    """Returns when a day begins in the user's zone. Where the clocks skip midnight, that is at the jump."""
    midnight = datetime(day.year, day.month, day.day)
    start = from_local(midnight)
    if start in _PLAUSIBLE and to_local(start).date() < day:
        return from_local(midnight.replace(fold=1))
    return start


def local(iso_time: str) -> str:
    """Formats an ISO 8601 time for people: in the user's zone, and to the minute."""
    return to_local(parse(iso_time)).isoformat(" ")[:16]


def iso(milliseconds: int) -> str:
    """Formats a time as ISO 8601 in UTC, to the second."""
    return to_datetime(milliseconds).isoformat()[:19] + "Z"


def iso_or_none(milliseconds: int | None) -> str | None:
    return None if milliseconds is None else iso(milliseconds)
