"""Finds the receipts that stand in a log in place of a tool's output."""

import re
from collections.abc import Iterator

from msgspec import Struct

from lattice.sources.own_output import RECEIPT_TYPE
from objects_format.ids import OBSERVATION_ID

_OPENING = rf'\{{\s*"type":\s*"{RECEIPT_TYPE}",\s*"id":\s*"({OBSERVATION_ID.pattern})"'


class FoundReceipt(Struct, frozen=True):
    """The characters from `start` up to `end` are a receipt for `observation`, with its `preview`."""

    observation: str
    start: int
    end: int
    preview: str | None


def find_receipts(text: str) -> Iterator[FoundReceipt]:
    """Yields the receipts in a text. A host may put words around a receipt, and a shell may print several."""
    if RECEIPT_TYPE not in text:
        return
    import json  # It takes 2 ms, and few texts have a receipt.

    end = 0
    for opening in re.finditer(_OPENING, text):
        if opening.start() < end:
            continue
        try:
            fields, end = json.JSONDecoder().raw_decode(text, opening.start())
        except (ValueError, RecursionError):  # The host cut it short, but the id still leads to the output.
            fields, end = {}, opening.end()
        preview = fields.get("preview")
        yield FoundReceipt(opening[1], opening.start(), end, preview if isinstance(preview, str) else None)
