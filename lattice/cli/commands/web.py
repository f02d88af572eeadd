"""`lattice web`: serves the page."""

from pathlib import Path

import click

from lattice.api import Store
from lattice.cli import output
from lattice.cli.context import common_options, store_path


@click.command("web")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Listen here, not on a free port."
)
@click.option("--no-open", is_flag=True, help="Print the address, and start no browser.")
@common_options
def command(port: int, no_open: bool, as_json: bool) -> None:
    """Read and search the store in a browser.

    The page is read-only, and served on 127.0.0.1 until Ctrl-C. Its address holds a token that is made
    for this run, and whoever has it can read the whole store.

    \b
    Example:
      lattice web --port 8400
    """
    import threading
    import webbrowser

    from lattice.web.server import Server

    with Store(store_path()) as store:
        server = Server(store.path, Path.cwd(), port)
    if as_json:
        output.emit({"url": server.url})
    else:
        output.say(server.url)
        output.note("Press Ctrl-C to stop.")
    if not no_open:
        # A browser that runs in the terminal does not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[server.single_use_url()], daemon=True).start()
    server.run()
