"""`run`: archive all that a command prints, for hosts that cut a log before any hook sees it."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from lattice.errors import InvalidArgument
from lattice.store.repository import Repository
from lattice.system.process import Child
from lattice.vault.calls import ToolCall
from lattice.vault.put import PutResult
from lattice.vault.streaming import Write, pass_on, put_stream

TOOL = "run"


class RunResult(Struct, frozen=True):
    """How a command ended.

    `output` is stdout and stderr as they were printed, and `result` what `put` made of it.
    """

    exit_code: int
    output: bytes
    result: PutResult


def run(
    repository: Repository,
    command: Sequence[str],
    *,
    session: str | None = None,
    write: Write | None = None,
    keep_output: bool = True,
) -> RunResult:
    """Runs a command and archives what it prints.

    Output that no receipt replaces goes to `write`. Without `keep_output`, `output` is empty and takes no
    memory.
    """
    if isinstance(command, str) or not command:
        raise InvalidArgument("The command must be a list of a program and its arguments.")
    origin = ToolCall(tool=TOOL, session=session, arguments=shlex.join(command))
    child = Child()
    kept: list[bytes] = []
    with child.receiving_signals():  # Archiving is inside, so that a late signal cannot lose the output.
        blocks = _keeping(child.run(command), kept) if keep_output else child.run(command)
        result = put_stream(repository, blocks, origin, write, has_failed=lambda: child.status != 0)
    return RunResult(child.status, b"".join(kept), result)


def run_without_store(command: Sequence[str], write: Write | None, warning: str) -> RunResult:
    """Runs a command and passes its output on, where there is no store to archive it in."""
    child = Child()
    with child.receiving_signals():
        result = pass_on(child.run(command), write, warning)
    return RunResult(child.status, b"", result)


def _keeping(blocks: Iterable[bytes], kept: list[bytes]) -> Iterator[bytes]:
    """Yields the blocks, and appends them to `kept`."""
    for block in blocks:
        if block:
            kept.append(block)
        yield block
