"""The marker that stands in stored bytes where a secret was, such as `[REDACTED:password]`."""

import re

OPENING = b"[REDACTED:"
MARKER_PATTERN = r"\[REDACTED:[a-z0-9-]{1,32}\]"


def marker(kind: str) -> bytes:
    """Returns the marker for a secret of this kind."""
    return OPENING + kind.encode() + b"]"


def has_marker(text: str) -> bool:
    """Returns whether `text` holds a whole marker."""
    return OPENING.decode() in text and re.search(MARKER_PATTERN, text) is not None
