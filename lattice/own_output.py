"""Recognises lattice's own replies when they come back in a log or a tool result.

They quote evidence that the store already holds, so they are never archived or ranked again.
"""

import re

from objects_format.ids import OBSERVATION_ID

RECEIPT_TYPE = "lattice_receipt"

_TOOL = r"(?:.*lattice\W*_*)?(?:memory_(?:search|get|explain|status|sync)|context_vault_\w+)"
# A shell tool's command, as text or as JSON, that is lattice alone, but for a `cd` before and pipes after.
_COMMAND = (
    r"""(?:\A|\b(?:command|cmd)"?: ?"?)(?:\w*sh -l?c )?(?:cd \S+ && )?(?:\S*/)?"""
    r"lattice +(?:search|query|show|export|diff)\b(?![^\n]*(?:;|&&|\|\|))"
)
_REPLY = rf'\{{\s*"type":\s*"{RECEIPT_TYPE}",\s*"id":\s*"obs_|\{{\s*"query":\s*".*?",\s*"abstained":'
_OPENING = 400


def is_own_tool(tool: str | None) -> bool:
    return bool(tool and ("memory_" in tool or "context_vault_" in tool) and re.fullmatch(_TOOL, tool))


def is_own_command(arguments: str) -> bool:
    """Whether a tool call runs only a lattice command that prints stored text."""
    opening = arguments[:_OPENING]
    return "lattice " in opening and len(arguments) < 4 * _OPENING and bool(re.search(_COMMAND, arguments))


def is_own_reply(text: str) -> bool:
    """Whether text is a receipt or an evidence bundle, perhaps behind a host's short preamble."""
    opening = text[: 4 * _OPENING]
    found = (RECEIPT_TYPE in opening or '"abstained"' in opening) and re.search(_REPLY, opening)
    return bool(found and found.start() < _OPENING)


def receipt_ids(text: str) -> list[str]:
    """The observations that receipts in this text name."""
    return sorted(set(OBSERVATION_ID.findall(text))) if RECEIPT_TYPE in text else []
