"""`lattice reduce`: turns a context's older tool results into receipts."""

from typing import Any, BinaryIO

import click
from msgspec.structs import asdict

from lattice.cli import output
from lattice.cli.context import common_options, open_store
from lattice.errors import InvalidArgument
from lattice.text import exact_json
from lattice.text.tokens import estimate_tokens

_HINT = 'Give a JSON array of messages, or an object with "messages".'


@click.command("reduce")
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--window", type=click.IntRange(1), required=True, metavar="TOKENS", help="The context's size.")
@click.option("--session", metavar="ID", help="The agent's session.")
@common_options
def command(file: BinaryIO, window: int, session: str | None, as_json: bool) -> None:
    """Turn a crowded context's older tool results into receipts.

    Reads an OpenAI, Anthropic or Pi message array from FILE or stdin, or a whole request with
    "messages", and prints it in the same form. Warns if it cannot be made small enough.

    \b
    Example:
      echo '[{"role": "user", "content": "Fix the build."}]' | lattice reduce --window 200000
    """
    document = _read(file)
    request = document if isinstance(document, dict) else {"messages": document}
    if not isinstance(request.get("messages"), list):
        raise InvalidArgument("The input has no array of messages.", _HINT)
    # The system prompt and the tools' definitions take room in the context too.
    reserved_bytes = sum(exact_json.json_size(request[key]) for key in ("system", "tools") if key in request)
    reserved = estimate_tokens(reserved_bytes)
    reduction = open_store().reduce(
        request["messages"], window=window, session=session, reserved_tokens=reserved
    )
    if reduction.warning:
        output.warn(reduction.warning)
    if as_json:
        _write(asdict(reduction))
    elif isinstance(document, dict):
        _write(document | {"messages": reduction.messages})
    else:
        _write(reduction.messages)


def _read(file: BinaryIO) -> Any:
    """Parses the input as JSON, in a form that can be written back unchanged."""
    try:
        document = exact_json.loads(file.read())
        exact_json.json_size(document)  # Nesting that is too deep to write back is refused now.
        return document
    except (ValueError, RecursionError) as error:
        raise InvalidArgument(f"The input is not JSON: {error}.", _HINT) from error


def _write(document: Any) -> None:
    """Prints JSON. Unlike `output.emit`, it gives lone surrogates back as the escapes that they were."""
    text = exact_json.dumps(document, ascii_only=output.is_terminal())
    output.write(f"{text}\n".encode(errors="backslashreplace"))
