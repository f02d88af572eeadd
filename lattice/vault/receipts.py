"""What a model sees in place of an archived result.

A receipt depends on nothing that changes, such as the time, so that a prompt cache stays valid.
"""

from typing import BinaryIO

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lattice.citations import NextAction
from lattice.errors import InvalidArgument
from lattice.sources.own_output import RECEIPT_TYPE
from lattice.vault.calls import GET_TOOL
from lattice.vault.preview import clipped, preview, printable
from objects_format.content import Observation

_TOOL_BYTES = 64
_WINDOW_BYTES = 8192
_SMALL_PREVIEW_BYTES = 1024


class Receipt(Struct, frozen=True, kw_only=True):
    """The JSON of a receipt.

    `type` and `id` come first, which is how `own_output` recognises it. `command` reads the output from a
    shell.
    """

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


def receipt(observation: Observation, output: BinaryIO, max_bytes: int, get_tool: str = GET_TOOL) -> str:
    """Returns the receipt for an archived output, as one line of JSON of at most `max_bytes`.

    The preview takes half of the room. If the call failed, its failures may take the other half.
    """
    bare = _without_preview(observation, get_tool)
    room = max_bytes - len(msgspec.json.encode(bare))
    if room < 0:
        raise InvalidArgument(f"No receipt naming {get_tool} fits vault.receipt_max_bytes ({max_bytes}).")
    usual = min(room, max(room // 2, _SMALL_PREVIEW_BYTES))
    shown = preview(output, usual, spare=room - usual if bare.error else 0)
    return msgspec.json.encode(replace(bare, preview=shown)).decode()


def _without_preview(observation: Observation, get_tool: str) -> Receipt:
    return Receipt(
        id=observation.id,
        artifact=observation.artifact,
        tool=observation.tool and clipped(printable(observation.tool), _TOOL_BYTES),
        bytes=observation.size,
        error=observation.error,
        next_action=NextAction(get_tool, {"id": observation.id, "offset": 0}),
        command=f"lattice show {observation.id} --offset 0 --limit {_WINDOW_BYTES}",
    )
