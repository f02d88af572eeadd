"""Running a command to its end, with its output held in memory, where no secret reaches the disk."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from typing import IO

_FORWARDED = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2")
_TYPED = ("SIGINT", "SIGQUIT")
_PATIENCE_SECONDS = 0.25
NOT_EXECUTABLE, NOT_FOUND, SIGNALLED = 126, 127, 128


class Child:
    """Stays in our process group, so that it keeps the terminal and dies with the group."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._early_signals: list[int] = []
        self._is_signalled = False

    def run(self, command: Sequence[str]) -> tuple[bytes, int]:
        """The output, and the exit status as a shell gives it."""
        try:
            # One pipe for both streams keeps them in the order in which they were written.
            process = subprocess.Popen(command, bufsize=0, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        except OSError as error:
            status = NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
            return os.fsencode(f"lattice: cannot run {command[0]}: {error.strerror}\n"), status
        self._process = process
        for number in self._early_signals:
            process.send_signal(number)
        output = self._collect(process)
        return output, process.returncode if process.returncode >= 0 else SIGNALLED - process.returncode

    @contextmanager
    def receiving_signals(self) -> Iterator[None]:
        """Meanwhile our signals are the command's. Those that we ignore, as under `nohup`, stay ignored."""
        names = _FORWARDED if threading.current_thread() is threading.main_thread() else ()
        numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
        heeded = [number for number in numbers if signal.getsignal(number) not in (signal.SIG_IGN, None)]
        handlers = {number: signal.signal(number, self._forward) for number in heeded}
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _forward(self, number: int, _: object) -> None:
        self._is_signalled = True
        if self._process is None:
            self._early_signals.append(number)
        # A terminal signals the whole group, and a second Ctrl-C tells many programs not to clean up.
        elif not (signal.Signals(number).name in _TYPED and _has_terminal()):
            self._process.send_signal(number)

    def _collect(self, process: subprocess.Popen[bytes]) -> bytes:
        output = BytesIO()
        reader = threading.Thread(target=_drain, args=(process.stdout, output), daemon=True)
        reader.start()
        # No wait is endless: a signal that came just as one began is only handled when it ends.
        while process.poll() is None:
            reader.join(_PATIENCE_SECONDS)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0 if reader.is_alive() else _PATIENCE_SECONDS)
        # What it started may still be writing. That is waited for, unless we have been told to stop.
        reader.join(_PATIENCE_SECONDS)
        while reader.is_alive() and not self._is_signalled:
            reader.join(_PATIENCE_SECONDS)
        return output.getvalue()


def _drain(pipe: IO[bytes], output: BytesIO) -> None:
    with pipe:
        while block := pipe.read(1 << 16):
            output.write(block)


def _has_terminal() -> bool:
    """Whether this process is in the foreground of a terminal."""
    if os.name == "nt":
        return True
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:  # noqa: PTH123
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
