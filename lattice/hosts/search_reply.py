"""A search's reply to a model, which spends its bytes on evidence: short ids, and nothing said twice."""

from collections.abc import Callable
from typing import Any

import msgspec

from lattice.api import Bundle, Evidence
from lattice.text.json_values import Fields

_ID_DIGITS = 12
_SMALLEST_BUNDLE = 1024
_ONLY_IN_FULL = ("matches", "turn", "places", "observations", "starts_late")
_SAME_IN_A_FILE = ("title", "agent")
_NEAREST_NOTE = "No good evidence was found. `nearest` may be beside the point; other words may find more."
_NO_MATCH_NOTE = "These words found nothing. Other words, or fewer filters, may."


def brief_reply(
    search: Callable[[int | None], Bundle], max_bytes: int, get_tool: str = "memory_get"
) -> Fields:
    """Returns the brief form of what `search` finds, given a size for the whole bundle, in `max_bytes`."""
    room: int | None = None
    while True:
        bundle = search(room)
        reply = _brief_bundle(bundle, get_tool)
        excess = len(msgspec.json.encode(reply)) / max_bytes
        if excess <= 1 or room == _SMALLEST_BUNDLE:
            return reply
        room = max(_SMALLEST_BUNDLE, int(len(msgspec.json.encode(bundle)) / excess * 0.97))


def _brief_bundle(bundle: Bundle, get_tool: str) -> Fields:
    reply: Fields = msgspec.to_builtins(bundle)
    reply.pop("terms", None)
    files: set[tuple[str | None, str | None]] = set()
    for name, results in (("results", bundle.results), ("nearest", bundle.nearest)):
        if results:
            reply[name] = [_brief_result(result, files, get_tool) for result in results]
    if bundle.abstained:
        reply["note"] = _NEAREST_NOTE if bundle.nearest else _NO_MATCH_NOTE
    return reply


def _brief_result(result: Evidence, files: set[tuple[str | None, str | None]], get_tool: str) -> Fields:
    """Only the first result from each of `files` says what all of them share."""
    fields: Fields = msgspec.to_builtins(result)
    source = fields["source"] | {"sha256": None}
    file = result.conversation, result.source.path
    if file in files and result.conversation:
        fields |= dict.fromkeys(_SAME_IN_A_FILE)
        source["path"] = None
    files.add(file)
    fields |= dict.fromkeys(_ONLY_IN_FULL) | {
        "id": _short(result.id),
        "conversation": _short(result.conversation),
        "superseded_by": _short(result.superseded_by),
        "score": round(result.score, 2),
        "occurrences": result.occurrences if result.occurrences > 1 else None,
        "source": _without_empty(source) or None,
    }
    if result.next_action:
        arguments = result.next_action.arguments | {"id": _short(result.id)}
        fields["next_action"] = {"tool": get_tool, "arguments": arguments}
    return _without_empty(fields)


def _short(identifier: str | None) -> str | None:
    return identifier and identifier[:_ID_DIGITS]


def _without_empty(fields: dict[str, Any]) -> Fields:
    return {name: value for name, value in fields.items() if value is not None and value is not False}
