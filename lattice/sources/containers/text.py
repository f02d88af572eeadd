"""A source's bytes as a stream of UTF-8 that can be looked into before it is read."""

import re
from codecs import getincrementaldecoder
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from itertools import chain

from lattice.sources import limits
from lattice.sources.model import ReadProblem
from lattice.sources.values import decode_or_none
from objects_format.framing import BOM, ENCODINGS

BLOCK_BYTES = 256 * 1024

Read = Callable[[int], bytes]


class Unreadable(Exception):
    """A stream broke off or went past a limit. The message is the reason that the user reads."""


def blocks_of(read: Read) -> Iterator[bytes]:
    return iter(lambda: read(BLOCK_BYTES), b"")


def reason_for(error: OSError) -> str:
    """Words an operating system's error for the user."""
    return f"cannot be read: {error.strerror or error}"


class SourceText:
    """UTF-8 without a BOM. Reading never raises: a stream that fails ends early, with a `problems` entry."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self.problems: list[ReadProblem] = []
        self.encoding = "utf-8"
        self.bom = False
        self.is_binary = False
        self.start = b""
        self._rest = self._guarded(self._as_utf8(iter(blocks)))
        self._buffered: deque[bytes] = deque()
        self.start = next(self.peek(), b"")

    def peek(self) -> Iterator[bytes]:
        """Yields the blocks from the start without consuming them."""
        index = 0
        while index < len(self._buffered) or self._read_ahead():
            yield self._buffered[index]
            index += 1

    def blocks(self) -> Iterator[bytes]:
        """Yields the blocks and consumes them."""
        while self._buffered:
            yield self._buffered.popleft()
        yield from self._rest

    def whole(self) -> bytes:
        """Returns the whole text, which must fit the limit on a document."""
        return gather(self.blocks())

    def lines(self) -> Iterator[bytes]:
        """Yields the lines with their endings. An unfinished last line is left until it is whole."""
        for number, line in enumerate(split(self.blocks()), 1):
            if line is None:
                self.problems.append(ReadProblem(limits.too_large("the line", limits.RECORD_BYTES), number))
                yield b"\n"
            elif line.endswith(b"\n") or line.isspace() or isinstance(decode_or_none(line), dict | list):
                yield line
            elif all(problem.line for problem in self.problems):  # Else the stream broke, which says more.
                reason = "the last line is unfinished; it will be read once it is whole"
                self.problems.append(ReadProblem(reason, number, warning=True))

    def _read_ahead(self) -> bool:
        block = next(self._rest, None)
        if block is not None:
            self._buffered.append(block)
        return block is not None

    def _guarded(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Passes the blocks on, and turns a failure into an entry in `problems`."""
        try:
            yield from filter(None, blocks)
        except OSError as error:
            self.problems.append(ReadProblem(reason_for(error)))
        except UnicodeDecodeError:
            self.is_binary = not self.bom and not self.start  # It never was text, so nothing is damaged.
            if not self.is_binary:
                self.problems.append(ReadProblem(f"the text stops being valid {self.encoding.upper()}"))
        except Unreadable as error:
            self.problems.append(ReadProblem(str(error)))

    def _as_utf8(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Transcodes the blocks, and notes their encoding so that an export can restore it."""
        first = next(blocks, b"")
        self.encoding, self.bom = _encoding_of(first)
        blocks = chain([first.removeprefix(BOM.encode(self.encoding))], blocks)
        if self.encoding == "utf-8":
            yield from blocks
            return
        decoder = getincrementaldecoder(self.encoding)("surrogatepass")
        for block in blocks:
            yield decoder.decode(block).encode("utf-8", "surrogatepass")


def _encoding_of(start: bytes) -> tuple[str, bool]:
    """Returns a text's encoding, with its byte order spelled out, and whether the text has a BOM."""
    if start.startswith(b'{"'):
        return "utf-8", False
    import json  # It takes 2 ms, and nearly every log has returned above.

    # A crash can leave NULs at the start of a log, where they would pass for a wide encoding.
    without_hole = re.sub(rb"\A\0+(?=[^\0]{3}|\Z)", b"", start)
    encoding = json.detect_encoding(without_hole).removesuffix("-sig")
    for exact in ENCODINGS:
        if exact.startswith(encoding) and without_hole.startswith(BOM.encode(exact)):
            return exact, start == without_hole
    has_one_stray_nul = len(start) > 64 and start.count(b"\0", 0, 64) == 1
    return "utf-8" if has_one_stray_nul else encoding, False


def gather(blocks: Iterable[bytes]) -> bytes:
    """Joins the blocks of one document, which must fit its limit."""
    buffer = BytesIO()
    for block in blocks:
        if buffer.tell() + len(block) > limits.DOCUMENT_BYTES:
            raise Unreadable(limits.too_large("the document", limits.DOCUMENT_BYTES))
        buffer.write(block)
    return buffer.getvalue()


def split(blocks: Iterable[bytes]) -> Iterator[bytes | None]:
    """Yields lines, cut at LF alone.

    None stands for a line past the record limit, which is never held whole.
    """
    pending: list[bytes] = []
    size = 0
    for block in blocks:
        for part in BytesIO(block):
            if not size and part.endswith(b"\n") and len(part) <= limits.RECORD_BYTES:
                yield part
                continue
            size += len(part)
            fits = size <= limits.RECORD_BYTES
            if fits:
                pending.append(part)
            else:
                pending.clear()
            if part.endswith(b"\n"):
                line = b"".join(pending) if fits else None
                pending = []
                size = 0
                yield line
    if size:
        yield b"".join(pending) if pending else None
