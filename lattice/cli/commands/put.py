from typing import BinaryIO

import click

from lattice.cli import output
from lattice.cli.context import common_options, open_store
from lattice.errors import LatticeError
from lattice.vault.put import PutResult, passed_through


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
    data = file.read()
    try:
        result = open_store().put(data, tool=tool, session=session, call=call, error=error, lease=lease)
    except (LatticeError, OSError) as refusal:
        result = unarchived(data, refusal)
    if result.warning:
        output.warn(result.warning)
    if as_json:
        output.emit(result)
    else:
        print_result(result, data)


def unarchived(data: bytes, refusal: Exception) -> PutResult:
    """Without a store that can be opened, the output still gets through."""
    return passed_through(data, f"Nothing was archived. {refusal}".encode(errors="replace").decode())


def print_result(result: PutResult, original: bytes) -> None:
    output.write(f"{result.content}\n".encode() if result.replaced else original)
