"""Reads Cursor's two text formats: the Markdown export, and the transcripts of its older agent."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from lattice.sources.adapter import LogMetadata, identity_of
from lattice.sources.model import Log
from lattice.sources.naming import identity_from_first_message, new_log, records_of
from lattice.sources.values import decode_text, uuid_in
from objects_format.framing import Piece

_EXPORT = re.compile(rb"\s*(?:#(.*)\n\s*)?[_*]Exported on .* from Cursor")
# Replies hold rules and bold lines of their own; only the two together start a section.
_EXPORT_SECTION = re.compile(rb"(?im)^---[ \t]*\r?\n\s*\*\*(User|Cursor|Assistant)\*\*[ \t]*\r?$")
_TRANSCRIPT = re.compile(rb"(?i)\s*user:[ \t]*\r?\n")
_TRANSCRIPT_SECTION = re.compile(rb"(?im)^(user|assistant):[ \t]*\r?$")


def is_transcript(start: bytes) -> bool:
    """Says whether a text that starts with these bytes is in one of the two formats."""
    return bool(_EXPORT.match(start) or (_TRANSCRIPT.match(start) and b"<user_query>" in start))


def read_transcript(data: bytes, name: str) -> Log:
    """Returns the log in a text, with a record for each speaker's section."""
    export = _EXPORT.match(data)
    pieces = list(_sections(data, _EXPORT_SECTION if export else _TRANSCRIPT_SECTION))
    title = decode_text(export[1] or b"").strip() if export else None
    session = None if export else uuid_in(name)
    metadata = LogMetadata(identity=identity_of(session), title=title or None, session=session)
    label = title or name  # Each export of one chat may be saved under another name.
    identity = identity_from_first_message("cursor", label, records_of(pieces)) or (label,)
    return new_log("cursor", metadata, identity, pieces=pieces)


def _sections(data: bytes, pattern: re.Pattern[bytes]) -> Iterator[Piece]:
    """Cuts the text into each section's body, with its speaker as the hint, and the framing between."""
    headers = list(pattern.finditer(data))
    done = 0
    for header, following in zip_longest(headers, headers[1:]):
        end = following.start() if following else len(data)
        section = data[header.end() : end]
        body = section.strip()
        if not following:
            body = body.removesuffix(b"\n---").rstrip()
        if body:
            start = header.end() + len(section) - len(section.lstrip())
            yield Piece(data[done:start], framing=True)
            yield Piece(body, hint=header[1].decode().lower())
            done = start + len(body)
    yield Piece(data[done:], framing=True)
