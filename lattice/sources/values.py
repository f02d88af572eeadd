"""JSON as logs really hold it: decoded without dropping anything, and read without trusting its shape."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from lattice.sources import limits
from lattice.system import clock
from objects_format.framing import BOM
from objects_format.layout import LAST_TIME

Fields = dict[str, Any]

# As seconds this is the year 5138, and as milliseconds 1973: no real time can be read both ways.
_FIRST_MILLISECONDS = 10**11
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class Malformed(Exception):
    """A record is not what its format says. The message is the reason that the user reads."""


def too_deep() -> Malformed:
    """Returns the error for a record that nests past the limit."""
    return Malformed(f"the record nests deeper than the limit of {limits.NESTING} levels")


def decode(data: bytes, fast: Callable[[bytes], Any] = msgspec.json.decode) -> Any:
    """Decodes JSON, with every string in it encodable as UTF-8. Raises `Malformed` if it is not JSON."""
    try:
        try:
            return fast(data)
        except (ValueError, msgspec.DecodeError):
            return _decode_leniently(data)
    except RecursionError:
        raise too_deep() from None


def decode_or_none(data: bytes) -> Any:
    try:
        return decode(data)
    except Malformed:
        return None


def _decode_leniently(data: bytes) -> Any:
    """Accepts what msgspec refuses: lone surrogates, bad UTF-8, NaN, and the NULs that a crash leaves."""
    import json

    try:
        value = json.loads(decode_text(data).strip("\0\ufeff"), strict=False, parse_int=_integer)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise Malformed(f"not valid JSON: {cause} at character {error.pos + 1}") from None
    return _without_surrogates(value)


def _integer(digits: str) -> int | str:
    """Parses an integer, but leaves a huge one as text, since Python refuses to convert those."""
    return int(digits) if len(digits) < 100 else digits


def _without_surrogates(value: Any, depth: int = 0) -> Any:
    """Replaces each lone surrogate, which UTF-8 cannot encode, with U+FFFD."""
    if depth > limits.NESTING:
        raise too_deep()
    if isinstance(value, str) and not value.isascii():
        return value.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    if isinstance(value, list):
        return [_without_surrogates(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {_without_surrogates(key): _without_surrogates(item, depth + 1) for key, item in value.items()}
    return value


def decode_text(data: bytes) -> str:
    """Decodes UTF-8, with U+FFFD in place of any bad byte. The stored bytes keep what was there."""
    return data.decode(errors="replace")


def decode_object(data: bytes | None) -> Fields:
    """Returns the JSON object in a small file, or an empty object if the file is missing or damaged."""
    return fields(decode_or_none(data.removeprefix(BOM.encode()))) if data else {}


def printable(name: str) -> str:
    """Returns a file name with `?` for any byte that is not UTF-8, so that it can be stored and shown."""
    return name.encode(errors="replace").decode()


def embedded(value: Any) -> Any:
    """Decodes a string that spells a JSON object or array. Any other value comes back as it is."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        inner = decode_or_none(value.encode())
        return value if inner is None else inner
    return value


class _Caseless(Fields):
    """An object whose keys answer to any letter case, through `get` and `in`."""

    def __init__(self, members: Fields) -> None:
        super().__init__(members)
        self._folded = {key.lower(): value for key, value in members.items()}

    def get(self, key: str, default: Any = None, /) -> Any:
        return super().get(key, self._folded.get(key.lower(), default))

    def __contains__(self, key: object) -> bool:
        return str(key).lower() in self._folded


def fields(value: Any) -> Fields:
    """Returns `value` if it is an object, else an empty one. Keys such as `Role` are found as `role`."""
    if not isinstance(value, dict):
        return {}
    # Capitals sort before small letters, so `min` finds one without a loop in Python.
    return _Caseless(value) if type(value) is dict and value and min(value) < "a" else value


def require_fields(value: Any, what: str = "the record") -> Fields:
    """Returns `value` as `fields` does, but raises `Malformed` if it is not an object."""
    if not isinstance(value, dict):
        raise Malformed(f"{what} is not a JSON object")
    return fields(value)


def dig(value: Any, *keys: str) -> Any:
    """Follows keys through nested objects, and returns None where one is missing."""
    for key in keys:
        value = fields(value).get(key)
    return value


def pick(record: Fields, *keys: str) -> Any:
    """Returns the first of these members that is there and not empty."""
    for key in keys:
        value = record.get(key)
        if value or value == 0:
            return value
    return None


def array(value: Any) -> list[Any]:
    """Returns `value` if it is a list, else an empty one."""
    return value if isinstance(value, list) else []


def objects(value: Any) -> list[Fields]:
    """Returns the objects in a list, and ignores anything else."""
    return [fields(item) for item in array(value) if isinstance(item, dict)]


def string(value: Any) -> str | None:
    """Returns `value` if it is a string that is not empty, else None."""
    return value if value and isinstance(value, str) else None


def normalized(value: Any) -> str:
    """Returns a role or a type name trimmed and in lower case. Anything but a string gives ""."""
    return value.strip().lower() if isinstance(value, str) else ""


def identifier(value: Any) -> str | None:
    """Returns an id as a string, whether the log has it as a string or as an integer."""
    return str(value) if type(value) is int else string(value)


def uuid_in(name: str) -> str | None:
    """Returns the first UUID in a name, in lower case."""
    found = re.search(_UUID, name)
    return found[0].lower() if found else None


def parse_time(value: Any) -> int | None:
    """Returns epoch milliseconds from ISO 8601 (UTC unless it says otherwise) or from an epoch number."""
    if isinstance(value, str):
        time = _spelled_time(value.strip())
    else:
        time = _epoch_time(value) if type(value) in (int, float) else None
    return time if time is not None and 0 <= time <= LAST_TIME else None


def _spelled_time(text: str) -> int | None:
    try:
        if text.endswith("Z") and ":" in text:  # Nearly every time in every log.
            return (datetime.fromisoformat(text) - _EPOCH) // _MILLISECOND
        if len(text) > 8 and text.replace(".", "", 1).isdigit():
            return _epoch_time(float(text))
        return clock.from_datetime(datetime.fromisoformat(text.upper().removesuffix(" UTC")))
    except ValueError:
        return None


def _epoch_time(number: float) -> int | None:
    """Converts seconds or milli-, micro- or nanoseconds, told apart by size.

    Zero is how logs say "unknown".
    """
    for scale in (1, 1000, 1000**2, 1000**3):
        if 0 < number < _FIRST_MILLISECONDS * scale:
            return round(number * 1000 / scale)
    return None


def path_in_uri(uri: object) -> str | None:
    """Returns the path in a `file:` URI."""
    from urllib.parse import unquote, urlsplit

    if not isinstance(uri, str) or not uri.startswith("file:///"):
        return None
    path = unquote(urlsplit(uri).path)
    return path[1:] if path[2:3] == ":" else path  # file:///c%3A/code is c:/code.
