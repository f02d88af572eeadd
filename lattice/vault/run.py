"""`run`: archive all that a command prints, for hosts that cut a log before any hook sees it."""

import shlex
from collections.abc import Sequence

from msgspec import Struct

from lattice.errors import InvalidArgument
from lattice.store.repository import Repository
from lattice.vault.process import Child
from lattice.vault.put import PutResult, ToolCall, put

TOOL = "run"


class RunResult(Struct, frozen=True):
    """`output` is stdout and stderr as they were printed, and `result` what `put` made of it."""

    exit_code: int
    output: bytes
    result: PutResult


def run(repository: Repository, command: Sequence[str], *, session: str | None = None) -> RunResult:
    if isinstance(command, str) or not command:
        raise InvalidArgument("The command must be a list of a program and its arguments.")
    child = Child()
    with child.receiving_signals():  # Archiving is inside, so that a late signal cannot lose the output.
        output, status = child.run(command)
        origin = ToolCall(tool=TOOL, session=session, arguments=shlex.join(command), error=status != 0)
        return RunResult(status, output, put(repository, output, origin))
