"""The numbers that stand for events and records in the catalog. No other module knows their bits.

Each version of a conversation has a number, its slot, and owns two ranges of event ids: the first for its
messages (what the user and the assistant said, echoes aside), the second for all its other events. Ids
count up in reading order, so the message before or after another has that one's id minus or plus 1.
"""

from collections.abc import Iterable

_POSITION_BITS = 27
_SLOT_SHIFT = _POSITION_BITS + 1
_RANGE_SIZE = 1 << _POSITION_BITS

_RECORD_DIGITS = 7
"""A record is looked up by this many hex digits of its id, and then told from others by its bytes."""


def message_ids(slot: int) -> range:
    """Returns the ids that a version's messages can have."""
    first = slot << _SLOT_SHIFT
    return range(first, first + _RANGE_SIZE)


def other_ids(slot: int) -> range:
    """Returns the ids that a version's other events can have."""
    first = message_ids(slot).stop
    return range(first, first + _RANGE_SIZE)


def slot_of(event: int) -> int:
    """Returns the slot of the version that an event belongs to."""
    return event >> _SLOT_SHIFT


def message_number(event: int) -> int:
    """Returns a message's position among its version's messages, counting from 1."""
    return event % _RANGE_SIZE + 1


def sql_first_in_slot(slot: str) -> str:
    """Returns SQL for the lowest id that a version's events can have."""
    return f"({slot} << {_SLOT_SHIFT})"


def sql_last_message_beside(message: str) -> str:
    """Returns SQL for the highest id that a message of the same version as `message` can have."""
    return f"({message} | {_RANGE_SIZE - 1})"


def sql_slot_of(event: str) -> str:
    """Returns SQL for the slot of the event whose id is the SQL expression `event`."""
    return f"({event} >> {_SLOT_SHIFT})"


def sql_is_message(event: str) -> str:
    """Returns an SQL condition that an event's id is among the messages of its version."""
    return f"{event} & {_RANGE_SIZE} = 0"


def sql_is_in_slot(event: str, slot: str) -> str:
    """Returns an SQL condition that an event belongs to a version. SQLite reads it as one range of ids."""
    return f"{event} BETWEEN {slot} << {_SLOT_SHIFT} AND ({slot} << {_SLOT_SHIFT}) + {2 * _RANGE_SIZE - 1}"


def sql_is_message_in_slot(event: str, slot: str) -> str:
    """Returns an SQL condition that an event is one of a version's messages."""
    return f"{event} BETWEEN {slot} << {_SLOT_SHIFT} AND ({slot} << {_SLOT_SHIFT}) + {_RANGE_SIZE - 1}"


def record_number(record_id: str) -> int:
    """Returns the start of a record's id as a number."""
    return int(record_id[:_RECORD_DIGITS], 16)


def packed_record_ids(record_ids: Iterable[str]) -> bytes:
    """Returns the start of each id as four bytes, end to end, for SQL's `instr` to search."""
    return bytes.fromhex("".join(f"0{record_id[:_RECORD_DIGITS]}" for record_id in record_ids))
