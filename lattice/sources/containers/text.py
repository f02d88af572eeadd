"""A source's bytes as a stream of UTF-8 that can be looked into before it is read."""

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
    return f"cannot be read: {error.strerror or error}"


class SourceText:
    """UTF-8 without a BOM. Reading never raises: a stream that fails ends early, with a `problems` entry."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self.problems: list[ReadProblem] = []
        self.encoding, self.bom = "utf-8", False
        self._rest = self._guarded(self._as_utf8(iter(blocks)))
        self._seen: deque[bytes] = deque()
        self.start = next(self.peek(), b"")

    def peek(self) -> Iterator[bytes]:
        """The blocks from the start, which stay to be read."""
        index = 0
        while index < len(self._seen) or self._read_ahead():
            yield self._seen[index]
            index += 1

    def blocks(self) -> Iterator[bytes]:
        while self._seen:
            yield self._seen.popleft()
        yield from self._rest

    def whole(self) -> bytes:
        return gather(self.blocks())

    def lines(self) -> Iterator[bytes]:
        """Lines with their endings. An unfinished last line is left for the day it is whole."""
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
            self._seen.append(block)
        return block is not None

    def _guarded(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        try:
            yield from filter(None, blocks)
        except OSError as error:
            self.problems.append(ReadProblem(reason_for(error)))
        except UnicodeDecodeError:
            self.problems.append(ReadProblem(f"the text stops being valid {self.encoding.upper()}"))
        except Unreadable as error:
            self.problems.append(ReadProblem(str(error)))

    def _as_utf8(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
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
    """By its BOM, or else by how it spells the character that JSON opens with."""
    widest_first = ENCODINGS[::-1]  # UTF-32's marks begin like UTF-16's.
    for encoding in widest_first:
        if start.startswith(BOM.encode(encoding)):
            return encoding, True
    for encoding in widest_first if b"\0" in start[:4] else ():
        if start[:8].decode(encoding, "replace")[:2] in _JSON_OPENINGS:
            return encoding, False
    return "utf-8", False


_JSON_OPENINGS = {first + second for first in "{[ \r\n" for second in '"{[ \t\r\n'}


def gather(blocks: Iterable[bytes]) -> bytes:
    """One document's bytes, which must fit its limit."""
    buffer = BytesIO()
    for block in blocks:
        if buffer.tell() + len(block) > limits.DOCUMENT_BYTES:
            raise Unreadable(limits.too_large("the document", limits.DOCUMENT_BYTES))
        buffer.write(block)
    return buffer.getvalue()


def split(blocks: Iterable[bytes]) -> Iterator[bytes | None]:
    """Lines, cut at LF alone. None stands for a line past the record limit, which is never held whole."""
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
                pending, size = [], 0
                yield line
    if size:
        yield b"".join(pending) if pending else None
