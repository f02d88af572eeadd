"""Reads JSON that another program wrote, where any value may be missing or of an unexpected type."""

from typing import Any

Fields = dict[str, Any]


def text(value: object) -> str | None:
    """Returns `value` if it is a string that is not empty, or else None."""
    return value if isinstance(value, str) and value else None


def fields(value: object) -> Fields:
    """Returns `value` if it is a JSON object, or else an empty object."""
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """Returns `value` if it is a list, or else an empty list."""
    return value if isinstance(value, list) else []
