"""`lattice put`: archives a tool result."""

from contextlib import suppress
from typing import BinaryIO

import click

from lattice.api import PutResult, Store
from lattice.cli import output
from lattice.cli.context import common_options, open_store
from lattice.errors import LatticeError
from lattice.system.blocks import arriving


@click.command("put")
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--tool", metavar="NAME", help="The tool that gave this result.")
@click.option("--session", metavar="ID", help="The agent's session.")
@click.option("--call", metavar="ID", help="The tool call. One call is one observation, however often put.")
@click.option("--error", is_flag=True, help="The call failed.")
@click.option("--lease", type=click.IntRange(1), metavar="PID", help="Keep from gc while this process lives.")
@common_options
def command(
    file: BinaryIO,
    tool: str | None,
    session: str | None,
    call: str | None,
    error: bool,
    lease: int | None,
    as_json: bool,
) -> None:
    """Archive a tool result, and print it or its receipt.

    Reads FILE or stdin. A large result is printed as a receipt, one line of JSON with a preview and
    the way to the rest. A small one, or one that could not be archived, is printed untouched.

    \b
    Example:
      seq 20000 | lattice put --tool bash
    """
    # Unbuffered, since Python cannot exit while another thread waits in a buffered read of stdin.
    blocks = arriving(getattr(file, "raw", file).read)
    write = None if as_json else print_block
    try:
        store = open_store()
    except (LatticeError, OSError) as refusal:
        result = Store.put_without_store(blocks, write, warning=no_store_warning(refusal))
    else:
        result = store.put_stream(
            blocks, write, tool=tool, session=session, call=call, error=error, lease=lease
        )
    if result.warning:
        output.warn(result.warning)
    if as_json:
        output.emit(result)
    else:
        print_receipt(result)


def no_store_warning(refusal: Exception) -> str:
    """Says why nothing was archived, in text that can be printed even if a path in it is not UTF-8."""
    return f"Nothing was archived. {refusal}".encode(errors="replace").decode()


def print_block(block: bytes) -> None:
    """Passes a block of the tool's output on to stdout."""
    with suppress(output.PipeClosed):  # The rest is still to be archived.
        output.write(block)


def print_receipt(result: PutResult) -> None:
    """Prints the receipt, if there is one. Output without a receipt has been printed already."""
    if result.replaced:
        output.say(result.content)
