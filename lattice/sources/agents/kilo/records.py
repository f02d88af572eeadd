"""Kilo Code's records, each of which is either OpenCode's or Cline's."""

import re

from lattice.sources.adapter import Adapter, Layout
from lattice.sources.agents.cline import TASK_ITEM
from lattice.sources.agents.cline.records import ADAPTER as CLINE
from lattice.sources.agents.opencode.records import ADAPTER as OPENCODE
from lattice.sources.values import Fields, dig, normalized
from objects_format.framing import Record

# Kilo kept its extension's version numbers when it took up OpenCode, whose own are far lower.
_VERSION = r"(?:[7-9]|\d\d)\."


def _format_of(record: Record) -> Adapter:
    """Returns Cline's adapter for a record of a task, which is a bare array, and else OpenCode's."""
    is_task = re.fullmatch(r"/\d+", record.pointer or "") or record.file == TASK_ITEM
    return CLINE if is_task else OPENCODE


def layout(document: Fields) -> Layout | None:
    """Recognises the output of `kilo export`."""
    is_kilos = re.match(_VERSION, normalized(dig(document, "info", "version")))
    return OPENCODE.layout(document) if is_kilos else None


ADAPTER = Adapter(
    lambda record: _format_of(record).read_record(record),
    layout=layout,
    details=lambda record: _format_of(record).read_details(record),
    bookkeeping=OPENCODE.bookkeeping | CLINE.bookkeeping,
)
