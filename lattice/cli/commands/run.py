from contextlib import suppress

import click
from msgspec.structs import asdict

from lattice.cli import output
from lattice.cli.commands.put import print_result, unarchived
from lattice.cli.context import common_options, exit_with, open_store
from lattice.errors import LatticeError
from lattice.vault.process import Child
from lattice.vault.run import RunResult


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option("--session", metavar="ID", help="The agent's session.")
@common_options
def command(words: tuple[str, ...], session: str | None, as_json: bool) -> None:
    """Run a command, and archive all of its output.

    When COMMAND ends, prints its stdout and stderr together, or a receipt if they are large, and
    exits as it did. Signals are passed on to it.

    \b
    Example:
      lattice run -- seq 20000
    """
    done = _run(words, session)
    if done.result.warning:
        output.warn(done.result.warning)
    with suppress(output.PipeClosed):  # The exit status matters even if no one reads on.
        if as_json:
            output.emit(asdict(done.result) | {"exit_code": done.exit_code})
        else:
            print_result(done.result, done.output)
    exit_with(done.exit_code)


def _run(words: tuple[str, ...], session: str | None) -> RunResult:
    try:
        store = open_store()
    except (LatticeError, OSError) as refusal:
        child = Child()
        with child.receiving_signals():
            printed, status = child.run(words)
        return RunResult(status, printed, unarchived(printed, refusal))
    return store.run(words, session=session)
