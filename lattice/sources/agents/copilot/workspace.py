"""Reads a Copilot CLI session's `workspace.yaml`: flat `key: value` lines with its name and folder."""

import re

from msgspec.structs import replace

from lattice.sources.containers.folder import Folder
from lattice.sources.model import Log, Parsed
from lattice.sources.values import decode_or_none, decode_text, string
from objects_format.framing import Piece

HINT = "workspace"


def with_workspace(log: Log, name: str, folder: Folder) -> Log:
    """Returns the log with the lines of the file that name the session as one more record.

    The file's other lines change with every turn.
    """
    data = folder.read(name) or b""
    naming = b"".join(re.findall(rb"(?m)^(?:name|summary|user_named):.*\n?(?:[ \t]+.*\n?)*", data))
    sidecars = [Piece(naming, hint=HINT, file=name)] if parse(naming).title else []
    return replace(log, cwd=log.cwd or _value(data, "cwd"), sidecars=sidecars)


def parse(data: bytes) -> Parsed:
    """Returns the session's name, and whether a person chose it."""
    title = _value(data, "name") or _value(data, "summary")
    return Parsed(title=title, is_title_by_person=_value(data, "user_named") == "true")


def _value(data: bytes, key: str) -> str | None:
    """Returns a scalar on one line, whether it is plain, quoted or a block."""
    found = re.search(rf"(?m)^{key}:[ \t]*(?:[|>][+-]?\s)?(.*(?:\n[ \t]+.*)*)", decode_text(data))
    value = " ".join(line.strip() for line in found[1].strip().splitlines()) if found else ""
    if value.startswith('"'):
        return string(decode_or_none(value.encode()))
    if value.startswith("'"):
        return value[1:-1].replace("''", "'") or None
    return None if value in ("", "null") else value
