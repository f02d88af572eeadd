"""Writing to the user. Data goes to stdout; warnings and errors go to stderr."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress

import click
import msgspec

from lattice.cli.progress import clear_progress

# C0 and C1 controls, and the marks that reorder text; tab and newline are harmless.
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


class PipeClosed(Exception):
    """The reader has gone. Not an OSError, which click would turn into exit status 1."""


def is_terminal() -> bool:
    return sys.stdout.isatty()


def safe(text: str) -> str:
    """Stored text with its control characters spelled out, so that a terminal cannot obey them."""
    return re.sub(_CONTROLS, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def inline(text: str) -> str:
    """As `safe`, for a field of one line, which must not be able to start another."""
    return safe(text).replace("\n", "\\n")


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """Colour for stdout, if that is a terminal and NO_COLOR is not set."""
    if not text or not is_terminal() or os.environ.get("NO_COLOR"):
        return text
    return click.style(text, fg=colour, bold=bold or None, dim=dim or None)


def short(identifier: str) -> str:
    """Enough of an id to name it in any store of a realistic size."""
    return identifier[:10]


def write(data: bytes) -> None:
    clear_progress()
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise PipeClosed from None


def write_stored(blocks: Iterable[bytes]) -> None:
    """Stored bytes: exactly as they are, unless a terminal would act on them."""
    if is_terminal():
        page([safe(b"".join(blocks).decode("utf-8", "replace")).removesuffix("\n")])
    else:
        for block in blocks:
            write(block)


def say(*lines: str) -> None:
    """Lines for a person. Pass stored text through `safe` first."""
    write("".join(f"{line}\n" for line in lines).encode("utf-8", "replace"))


def page(lines: Iterable[str]) -> None:
    """As `say`, through a pager if they would not fit the terminal."""
    text = "".join(f"{line}\n" for line in lines).encode("utf-8", "replace")
    if is_terminal() and 0 < os.get_terminal_size().lines <= text.count(b"\n"):
        clear_progress()
        os.environ.setdefault("LESS", "FRX")
        click.echo_via_pager(text.decode().removesuffix("\n"), color=True)
    else:
        write(text)


def emit(document: object) -> None:
    """One JSON document on one line."""
    data = msgspec.json.encode(document)
    if is_terminal():
        data = re.sub(_CONTROLS, lambda found: f"\\u{ord(found[0]):04x}", data.decode()).encode()
    write(data + b"\n")


def note(message: str, label: str = "", colour: str | None = None) -> None:
    """A line on stderr."""
    clear_progress()
    prefix = click.style(f"{label}: ", fg=colour) if label else ""
    with suppress(OSError):
        click.echo(prefix + safe(message), err=True, color=False if os.environ.get("NO_COLOR") else None)


def warn(message: str) -> None:
    note(message, "warning", "yellow")


def fail(message: str, hint: str | None, *, as_json: bool) -> None:
    note(message, "error", "red")
    if hint:
        note(hint, "hint", "yellow")
    if as_json:
        emit_failure(message, hint)


def emit_failure(message: str, hint: str | None) -> None:
    with suppress(PipeClosed, OSError, UnicodeError):
        emit({"error": message.encode("utf-8", "replace").decode(), "hint": hint})
