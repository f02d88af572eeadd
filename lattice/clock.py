"""The time and the machine's name, both replaceable. Inside lattice a time is epoch milliseconds."""

import os
import time
from datetime import UTC, datetime, timedelta

from lattice.errors import InvalidArgument

DAY = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now() -> int:
    fixed = os.environ.get("LATTICE_NOW")
    return parse(fixed, "LATTICE_NOW") if fixed else time.time_ns() // 1_000_000


def host() -> str:
    name = os.environ.get("LATTICE_HOST")
    if not name:
        name = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME")
    return " ".join((name or "").split()) or "localhost"


def parse(text: str, what: str = "The time") -> int:
    """Reads ISO 8601. A time without a zone is UTC."""
    try:
        return from_datetime(datetime.fromisoformat(text.strip()))
    except ValueError:
        raise InvalidArgument(
            f"{what} is {text!r}, which is not an ISO 8601 time.",
            "Write it as 2026-08-20 or 2026-08-20T10:00:00Z.",
        ) from None


def from_datetime(moment: datetime) -> int:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(milliseconds=1)


def to_datetime(milliseconds: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=milliseconds)


def iso(milliseconds: int) -> str:
    return to_datetime(milliseconds).isoformat()[:19] + "Z"


def iso_or_none(milliseconds: int | None) -> str | None:
    return None if milliseconds is None else iso(milliseconds)
