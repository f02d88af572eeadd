"""Writing to the user. Data goes to stdout; warnings and errors go to stderr."""

import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import click
import msgspec

from lattice.cli.progress import clear_progress

# C0 and C1 controls, and the marks that reorder text; tab and newline are harmless.
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


class PipeClosed(Exception):
    """Whatever read stdout has gone. This is no OSError, which click would turn into exit status 1."""


def is_terminal() -> bool:
    """Tells whether stdout is a terminal."""
    return sys.stdout.isatty()


def safe(text: str) -> str:
    """Spells out the control characters in stored text, so that a terminal cannot obey them."""
    if text.replace("\n", "").replace("\t", "").isprintable():  # Spares compiling the pattern.
        return text
    return re.sub(_CONTROLS, lambda found: ascii(found[0]).strip("'"), text.replace("\r\n", "\n"))


def inline(text: str) -> str:
    """Makes text `safe` and keeps it on one line, so that a stored field cannot forge another line."""
    return safe(text).replace("\n", "\\n")


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """Styles text for stdout, if that is a terminal and NO_COLOR is not set."""
    if not text or not is_terminal() or os.environ.get("NO_COLOR"):
        return text
    return click.style(text, fg=colour, bold=bold or None, dim=dim or None)


def short(identifier: str) -> str:
    """Abbreviates an id to a prefix that is unique in any store of a realistic size."""
    return identifier[:10]


def write(data: bytes) -> None:
    """Writes bytes to stdout at once. Raises `PipeClosed` if nothing reads them any more."""
    clear_progress()
    try:
        rest = memoryview(data)
        while rest:  # With PYTHONUNBUFFERED, a write that Ctrl-Z interrupts takes only a part.
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except OSError as error:
        if isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL):
            raise PipeClosed from None
        raise


def write_stored(blocks: Iterable[bytes]) -> None:
    """Writes stored bytes exactly as they are, or to a terminal with control characters spelled out."""
    if is_terminal():
        page([safe(b"".join(blocks).decode("utf-8", "replace")).removesuffix("\n")])
    else:
        for block in blocks:
            write(block)


def say(*lines: str) -> None:
    """Prints lines for a person. Pass stored text through `safe` first."""
    write("".join(f"{line}\n" for line in lines).encode("utf-8", "replace"))


def page(lines: Iterable[str]) -> None:
    """Prints lines for a person, through a pager if they would not fit the terminal.

    The pager starts with the first screen, so a long text need not be made before it can be read.
    """
    blocks = (f"{line}\n".encode("utf-8", "replace") for line in lines)
    has_pager = sys.platform != "win32" or os.environ.get("PAGER")  # Windows' `more` garbles UTF-8.
    height = os.get_terminal_size().lines if is_terminal() and has_pager else 0  # Or 0 if it is unknown.
    start = b"".join(islice(blocks, height or None))
    if height and start.count(b"\n") >= height:
        clear_progress()
        os.environ.setdefault("LESS", "FRX")  # As git does: quit if it fits, show colour, keep the screen.
        click.echo_via_pager(_without_last_newline(start, blocks), color=True)
    else:
        write(start)


def _without_last_newline(start: bytes, rest: Iterable[bytes]) -> Iterator[str]:
    """Yields the text for click's pager, which adds a newline of its own."""
    yield start[:-1].decode()
    yield from ("\n" + block[:-1].decode() for block in rest)


def width() -> int | None:
    """Returns the terminal's number of columns, or None if stdout is no terminal."""
    return (os.get_terminal_size().columns or None) if is_terminal() else None


def emit(document: object) -> None:
    """Prints one JSON document on one line."""
    data = msgspec.json.encode(document)
    if is_terminal():
        data = re.sub(_CONTROLS, lambda found: f"\\u{ord(found[0]):04x}", data.decode()).encode()
    write(data + b"\n")


def note(message: str, label: str = "", colour: str | None = None) -> None:
    """Prints a line on stderr, after a coloured label if one is given."""
    clear_progress()
    prefix = click.style(f"{label}: ", fg=colour) if label else ""
    with suppress(OSError):
        click.echo(prefix + safe(message), err=True, color=False if os.environ.get("NO_COLOR") else None)


def warn(message: str) -> None:
    """Prints a warning on stderr."""
    note(message, "warning", "yellow")


def fail(message: str, hint: str | None, *, as_json: bool) -> None:
    """Prints an error and its hint on stderr, and with `as_json` as a document on stdout too."""
    note(message, "error", "red")
    if hint:
        note(hint, "hint", "yellow")
    if as_json:
        emit_failure(message, hint)


def emit_failure(message: str, hint: str | None) -> None:
    """Prints an error as a JSON document, unless stdout itself has failed."""
    with suppress(PipeClosed, OSError, UnicodeError):
        emit({"error": message.encode("utf-8", "replace").decode(), "hint": hint})
