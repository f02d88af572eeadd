"""Applying the rules to data that is too large to hold in memory, through a sliding window."""

from lattice.redaction.markers import Span, marked
from lattice.redaction.rules import spans
from objects_format.content import RULES_VERSION

_MARGIN = 1 << 16  # More than any rule looks to either side of a secret.
_WINDOW = 1 << 20


class StreamRedactor:
    """Redacts blocks of bytes by the rules, with the same result as redacting them joined.

    What follows a line can show that it is secret, as the `END` line of a private key does. So the latest
    bytes are held back: about a megabyte at most. `preview` shows them.
    """

    def __init__(self, *, version: int = RULES_VERSION) -> None:
        self._version = version
        self.count = 0
        """The number of replacements in what `feed` and `finish` have returned."""
        self._window = bytearray()
        self._returned = 0  # The number of bytes at the window's start that stay only as context.

    def feed(self, block: bytes) -> bytes:
        """Take the next block, and return the redacted bytes that nothing later can change."""
        settled = []
        for start in range(0, len(block), _WINDOW):
            self._window += block[start : start + _WINDOW]
            if len(self._window) >= _WINDOW:
                settled.append(self._slide())
        return b"".join(settled)

    def preview(self) -> bytes:
        """Return what `finish` would return now, while the stream goes on."""
        return self._redacted(len(self._window), self._secrets())

    def finish(self) -> bytes:
        """Return the rest of the redacted stream."""
        return self._settle(len(self._window), self._secrets())

    def _slide(self) -> bytes:
        secrets = self._secrets()
        cut = len(self._window) - _MARGIN
        for start, end, _ in secrets:
            if start < cut < end:
                # The middle of a huge secret would be replaced anyway, so it need not be kept.
                del self._window[start + _MARGIN : cut]
                cut = start
                break
        return self._settle(cut, [(start, end, kind) for start, end, kind in secrets if end <= cut])

    def _secrets(self) -> list[Span]:
        """Find the secrets in the part of the window that has not been returned."""
        found = spans(bytes(self._window), self._version)
        return [(max(start, self._returned), end, kind) for start, end, kind in found if end > self._returned]

    def _redacted(self, cut: int, secrets: list[Span]) -> bytes:
        offset = self._returned
        shifted = [(start - offset, end - offset, kind) for start, end, kind in secrets]
        return marked(bytes(self._window[offset:cut]), shifted)

    def _settle(self, cut: int, secrets: list[Span]) -> bytes:
        redacted = self._redacted(cut, secrets)
        self.count += len(secrets)
        self._returned = min(cut, _MARGIN)
        del self._window[: cut - self._returned]
        return redacted
