"""Takes a prompt out of Cursor's wrappers: `<user_query>`, and the `<timestamp>` that alone dates a turn."""

import re
from datetime import datetime

from msgspec.structs import replace

from lattice.sources.model import Event
from lattice.sources.values import parse_time

_QUERY = re.compile(r"(?s)<user_query>(.*?)(?:</user_query>|\Z)")
_TIMESTAMP = re.compile(r"<timestamp>([^<]{0,100})</timestamp>")
# As in "Monday, Sep 7, 2026, 9:40 PM (UTC-7)".
_SPELLED_TIME = re.compile(
    r"(?i)([a-z]{3})[a-z]* (\d+), (\d{4}),? (?:at )?(\d+):(\d\d)(?::\d\d)?\s*([ap]m)? "
    r"\((?:UTC|GMT)(?:([+-])(\d\d?):?(\d\d)?)?\)"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def unwrapped(events: list[Event], message: str) -> list[Event]:
    """Returns the events of a message, dated. Where it has a query, the person typed nothing else."""
    typed = "\n".join(_QUERY.findall(message))
    stamp = _TIMESTAMP.search(_QUERY.sub("", message))
    time = _time(stamp[1]) if stamp else None
    result = []
    for event in events:
        if event.role == "user" and typed.strip() and event.text not in typed and _is_outside(event, message):
            event = replace(event, role="system", text=_TIMESTAMP.sub("", event.text).strip())
        elif event.role == "user" and stamp and event.text.startswith(stamp[0]):
            event = replace(event, text=event.text.removeprefix(stamp[0]).strip() or event.text)
        result.append(replace(event, time=event.time or time))
    return [event for event in result if event.text]


def _is_outside(event: Event, message: str) -> bool:
    """Says whether an event's text stands around the query, unlike the placeholder for an image."""
    return event.text in message and event.text != "[image]"


def _time(spelled: str) -> int | None:
    found = _SPELLED_TIME.search(spelled)
    if not found:
        return parse_time(spelled)
    month, day, year, hour, minute, half, sign, zone_hours, zone_minutes = found.groups("")
    try:
        hours = int(hour) % 12 + (12 if half.lower() == "pm" else 0) if half else int(hour)
        local = datetime(int(year), _MONTHS.index(month.lower()) + 1, int(day), hours, int(minute))
    except (ValueError, OverflowError):
        return None
    return parse_time(f"{local.isoformat()}{sign or '+'}{zone_hours:0>2}:{zone_minutes:0>2}")
