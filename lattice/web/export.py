"""`export --format html`: a conversation as one file, which runs no script and loads nothing."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256

from markupsafe import Markup

from lattice.api import Store
from lattice.errors import NameNotFound
from lattice.web.rendering import render_blocks, static_text


def export_html(store: Store, conversation: str) -> Iterator[bytes]:
    """Yields the file in blocks. It holds every message whole, and each output in place of its receipt."""

    def output_of(observation: str) -> str | None:
        try:
            return store.raw(observation).decode(errors="replace")
        except NameNotFound:  # It has expired or been forgotten, so the receipt is all there is.
            return None

    style = static_text("style.css")
    blocks = render_blocks(
        "export.html",
        page=store.page(conversation, size=None),
        output_of=output_of,
        style=Markup(style),
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
    )
    return (block.encode() for block in blocks)
