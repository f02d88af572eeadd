"""Reads JSON that another program wrote, where any value may be missing or of an unexpected type."""

from typing import Any

Fields = dict[str, Any]


def text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def fields(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
