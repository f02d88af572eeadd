"""Runs git for one transfer: shows its progress, passes on its errors, and gives up on a dead connection."""

import os
import re
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from lattice.sync.transport.failures import SILENCE_SECONDS, TransferFailed, has_terminal
from lattice.sync.transport.git_settings import GitSettings
from lattice.system.programs import start
from lattice.system.progress import Progress

_POLL_SECONDS = 0.2
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
_TASKS = {b"Writing": "Uploading", b"Receiving": "Receiving"}
_COUNT = rb"(Writing|Receiving) objects: +\d+% \((\d+)/(\d+)\)"
_PROGRESS_LINE = r"(remote: )?(\w+ (objects|deltas): +\d|Total \d+ \(|Delta compression)"


def run_git(arguments: Sequence[str], repository: Path, settings: GitSettings, progress: Progress) -> str:
    """Runs git in `repository`, and returns its output. Raises `TransferFailed` with what it said.

    Its output goes to files: a pipe would stay open for as long as an ssh that shares its connection lives.
    """
    is_attended = has_terminal()
    no_prompts: dict[str, str] = {} if is_attended else _NO_PROMPTS
    output, messages = repository / "stdout", repository / "stderr"
    with output.open("wb") as stdout, messages.open("wb") as stderr, messages.open("rb") as arriving:
        process = start(
            ["git", *arguments],
            cwd=settings.folder,
            env=settings.environment(repository) | no_prompts,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=not is_attended,  # ssh then has no terminal on which to ask.
        )
        try:
            _wait(process, arriving, progress, is_attended)
        finally:
            _stop(process)
    if process.returncode:
        lines = re.split(r"[\r\n]", messages.read_bytes().decode("utf-8", "replace"))
        raise TransferFailed([line for line in lines if not re.match(_PROGRESS_LINE, line)])
    return os.fsdecode(output.read_bytes())


def _wait(
    process: subprocess.Popen[bytes], messages: BinaryIO, progress: Progress, is_attended: bool
) -> None:
    """Waits for git to end. Git reports progress while data moves, so a long silence is a dead connection.

    At a terminal it may also be a prompt, and the user can give up.
    """
    last_heard = time.monotonic()
    while process.poll() is None:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
        if said := messages.read():
            last_heard = time.monotonic()
            for verb, done, total in re.findall(_COUNT, said)[-1:]:
                progress(_TASKS[verb], int(done), int(total))
        elif not is_attended and time.monotonic() - last_heard > SILENCE_SECONDS:
            raise TransferFailed([f"The connection timed out after {SILENCE_SECONDS} seconds of silence."])


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ends git and the programs that it started, if it is still running."""
    if process.poll() is None:
        import psutil

        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.Error):
                child.terminate()
        process.terminate()
        process.wait()
