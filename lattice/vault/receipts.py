"""What a model sees in place of an archived result.

A receipt depends on nothing that changes, such as the time, so that a prompt cache stays valid.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lattice.citations import NextAction
from lattice.errors import InvalidArgument
from lattice.sources.own_output import RECEIPT_TYPE
from lattice.vault.archive import ArchivedResult
from lattice.vault.calls import GET_TOOL
from lattice.vault.preview import clipped, preview, preview_of_file, printable
from objects_format.content import Observation

_TOOL_BYTES = 64
_WINDOW_BYTES = 8192
_SMALL_PREVIEW_BYTES = 1024


class Receipt(Struct, frozen=True, kw_only=True):
    """`type` and `id` come first, which is how `own_output` knows one. `command` is for a shell."""

    type: str = RECEIPT_TYPE
    id: str
    artifact: str
    tool: str | None
    bytes: int
    error: bool
    untrusted: bool = True
    preview: str = ""
    next_action: NextAction
    command: str


def receipt(entry: ArchivedResult, max_bytes: int, get_tool: str) -> str:
    """One line of JSON."""
    return _receipt(entry.observation, partial(preview, entry.data), max_bytes, get_tool)


def receipt_for_file(observation: Observation, output: Path, max_bytes: int) -> str:
    """As `receipt`, for output of any size."""
    return _receipt(observation, partial(preview_of_file, output), max_bytes, GET_TOOL)


def _receipt(
    seen: Observation, make_preview: Callable[[int, int], str], max_bytes: int, get_tool: str
) -> str:
    """A preview takes half of the room, and a failed call's failures the other half."""
    bare = _without_preview(seen, get_tool)
    room = max_bytes - len(msgspec.json.encode(bare))
    if room < 0:
        raise InvalidArgument(f"No receipt naming {get_tool} fits vault.receipt_max_bytes ({max_bytes}).")
    usual = min(room, max(room // 2, _SMALL_PREVIEW_BYTES))
    shown = make_preview(usual, room - usual if bare.error else 0)
    return msgspec.json.encode(replace(bare, preview=shown)).decode()


def _without_preview(seen: Observation, get_tool: str) -> Receipt:
    return Receipt(
        id=seen.id,
        artifact=seen.artifact,
        tool=seen.tool and clipped(printable(seen.tool), _TOOL_BYTES),
        bytes=seen.size,
        error=seen.error,
        next_action=NextAction(get_tool, {"id": seen.id, "offset": 0}),
        command=f"lattice show {seen.id} --offset 0 --limit {_WINDOW_BYTES}",
    )
