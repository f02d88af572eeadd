"""`lattice run`: runs a command and archives its output."""

from contextlib import suppress

import click
from msgspec.structs import asdict

from lattice.api import RunResult, Store
from lattice.cli import output
from lattice.cli.commands.put import no_store_warning, print_block, print_receipt
from lattice.cli.context import common_options, exit_with, open_store
from lattice.errors import LatticeError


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
    done = _run(words, session, as_json)
    if done.result.warning:
        output.warn(done.result.warning)
    with suppress(output.PipeClosed):  # The exit status matters even if no one reads on.
        if as_json:
            output.emit(asdict(done.result) | {"exit_code": done.exit_code})
        else:
            print_receipt(done.result)
    exit_with(done.exit_code)


def _run(words: tuple[str, ...], session: str | None, as_json: bool) -> RunResult:
    """Runs the command, even if no store opens to archive its output."""
    write = None if as_json else print_block
    try:
        store = open_store()
    except (LatticeError, OSError) as refusal:
        return Store.run_without_store(words, write, warning=no_store_warning(refusal))
    return store.run_stream(words, write, session=session)
