"""Makes the standard streams behave on Windows as they do elsewhere."""

import io
import sys
from typing import TextIO

assert sys.platform == "win32"

_OBEYS_ESCAPE_CODES = 0x0004
"""The console mode that Windows calls ENABLE_VIRTUAL_TERMINAL_PROCESSING."""


class _Nul(io.TextIOWrapper):
    """A stream to or from NUL, which would otherwise claim to be a terminal."""

    def isatty(self) -> bool:
        return False


def prepare() -> None:
    """Sets UTF-8 and plain newlines, turns on the console's colours, and tells NUL from a console."""
    for name in ("stdin", "stdout", "stderr"):
        stream = getattr(sys, name)
        if stream.isatty() and not _set_up_console(stream, is_output=name != "stdin"):
            setattr(sys, name, _Nul(open(stream.fileno(), stream.buffer.mode, closefd=False), "utf-8"))  # noqa: SIM115
        elif name != "stdin":
            stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")


def _set_up_console(stream: TextIO, *, is_output: bool) -> bool:
    """Returns False if the stream is no console."""
    import ctypes
    import msvcrt

    handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno())), ctypes.c_ulong()
    if not ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)):
        return False
    if is_output:
        ctypes.windll.kernel32.SetConsoleMode(handle, mode.value | _OBEYS_ESCAPE_CODES)
    return True
