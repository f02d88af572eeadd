"""`lattice fetch-model`: downloads the reranker's model."""

import click

from lattice.cli import output
from lattice.cli.context import common_options, open_store


@click.command("fetch-model")
@click.argument("folder", required=False, type=click.Path(file_okay=False))
@common_options
def command(folder: str | None, as_json: bool) -> None:
    """Download the reranker's model, and search with it.

    It puts 91 MB from Hugging Face in FOLDER, or else under ~/.cache/lattice, checks each file's
    SHA-256, and sets search.reranker. Files that are already there are only checked. It needs the
    `semantic` extra.

    \b
    Example:
      lattice fetch-model ~/models/reranker
    """
    path = open_store().fetch_model(folder)
    if as_json:
        output.emit({"folder": str(path)})
    else:
        output.say(output.safe(f"This store's searches now use the reranker in {path}."))
