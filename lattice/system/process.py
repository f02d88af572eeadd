"""Runs a command to its end, with our terminal or handing on its output as it is printed."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from lattice.system.blocks import QUEUED_BLOCKS, QUIET_SECONDS, arriving
from lattice.system.programs import start

_FORWARDED = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGBREAK")
_SENT_BY_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGBREAK")
# Enough to empty the queue and the pipe.
_READS_AFTER_STOPPING = QUEUED_BLOCKS + 4

# Exit statuses, as a shell gives them. A signal's number is added to the last.
NOT_EXECUTABLE = 126
NOT_FOUND = 127
SIGNALLED = 128


class Child:
    """A child process. It stays in our process group, so it keeps the terminal and dies with the group."""

    def __init__(self) -> None:
        self.status = 0
        """The exit status as a shell gives it, once the output has ended."""
        self._process: subprocess.Popen[bytes] | None = None
        self._early_signals: list[int] = []
        self._is_signalled = False

    def run(self, command: Sequence[str]) -> Iterator[bytes]:
        """Starts the command and yields its output in blocks, with an empty block whenever it is quiet."""
        try:
            # One pipe for both streams keeps them in the order in which they were written.
            process = start(command, bufsize=0, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        except OSError as error:
            self.status = NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
            yield os.fsencode(f"lattice: cannot run {command[0]}: {error.strerror}\n")
            return
        self._adopt(process)
        yield from self._output(process)
        self.status = _shell_status(process.returncode)

    def attend(self, command: Sequence[str], cwd: str) -> int:
        """Runs the command in the folder `cwd`, with our own input and output, and returns its status."""
        with self.receiving_signals():
            process = start(command, cwd=cwd, env={**os.environ, "PWD": cwd})
            self._adopt(process)
            return _shell_status(process.wait())

    def _adopt(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        for number in self._early_signals:
            # Windows cannot send a Ctrl-C to one process.
            process.send_signal(signal.SIGTERM if sys.platform == "win32" else number)

    @contextmanager
    def receiving_signals(self) -> Iterator[None]:
        """Forwards our signals to the command. Signals that we ignore, as under `nohup`, stay ignored."""
        names = _FORWARDED if threading.current_thread() is threading.main_thread() else ()
        numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
        not_ignored = [number for number in numbers if signal.getsignal(number) not in (signal.SIG_IGN, None)]
        handlers = {number: signal.signal(number, self._forward) for number in not_ignored}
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
        elif not (signal.Signals(number).name in _SENT_BY_KEYBOARD and _has_terminal()):
            self._process.send_signal(number)

    def _output(self, process: subprocess.Popen[bytes]) -> Iterator[bytes]:
        assert process.stdout is not None
        reads_left = _READS_AFTER_STOPPING
        for block in arriving(process.stdout.read):
            yield block
            # The command's own children may still write. Wait for them, unless we were told to stop.
            if self._is_signalled and process.poll() is not None:
                reads_left -= 1
                if not reads_left:
                    return
        process.stdout.close()
        # Wait in short steps: Python handles a signal that came just before a wait only after it.
        while process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(QUIET_SECONDS)
            yield b""


def _shell_status(returncode: int) -> int:
    return returncode if returncode >= 0 else SIGNALLED - returncode


def _has_terminal() -> bool:
    """Returns whether this process is in the foreground of a terminal."""
    if sys.platform == "win32":
        return True
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:  # noqa: PTH123
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
