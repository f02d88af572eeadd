"""The count of records that hold text and gave no event, as `add` and `doctor` report it."""

from collections.abc import Mapping

from msgspec import Struct

from lattice.text.formatting import plural

_TYPES_NAMED = 8


class UnreadType(Struct, frozen=True):
    """A type of record whose text search cannot find, and how many such records there are."""

    agent: str
    type: str
    records: int


def listed(counts: Mapping[tuple[str, str], int]) -> list[UnreadType]:
    """Returns counts by agent and type as a list, the commonest first."""
    ordered = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return [UnreadType(agent, name, records) for (agent, name), records in ordered]


def describe_unread(types: list[UnreadType]) -> str:
    """Returns a sentence that names the commonest types."""
    names = [f"{entry.agent} {entry.type} ({entry.records:,})" for entry in types[:_TYPES_NAMED]]
    if len(types) > _TYPES_NAMED:
        names.append(f"and {plural(len(types) - _TYPES_NAMED, 'other type')}")
    total = plural(sum(entry.records for entry in types), "record")
    return f"text in {total} is stored, but this lattice cannot search it: {', '.join(names)}"
