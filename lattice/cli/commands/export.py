"""`lattice export`: prints a whole conversation."""

import json

import click

from lattice.cli import output
from lattice.cli.context import common_options, open_store


@click.command("export")
@click.argument("conversation")
@click.option(
    "--format",
    type=click.Choice(["raw", "markdown", "canonical", "html"]),
    default="raw",
    help="`raw`, the default, is the source file's bytes. `html` is one page that needs nothing else.",
)
@common_options
def command(conversation: str, format: str, as_json: bool) -> None:
    """Print a conversation, even after its log has been deleted.

    \b
    Example:
      lattice export $(lattice ls -n 1 | cut -c 1-10) --format markdown
    """
    if format == "html":
        from lattice.web.export import export_html

        blocks = export_html(open_store(), conversation)
    else:
        blocks = open_store().export(conversation, format=format)
    if as_json and format != "canonical":
        data = b"".join(blocks)
        encoding = json.detect_encoding(data) if format == "raw" else "utf-8"
        output.emit(
            {"conversation": conversation, "format": format, "text": data.decode(encoding, "replace")}
        )
    else:
        output.write_stored(blocks)
