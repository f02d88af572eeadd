"""One record or tool output by itself: its text and citation, its raw bytes, and its images."""

from collections.abc import Iterator
from pathlib import Path

from starlette.responses import Response, StreamingResponse

from lattice.api import Store, Window
from lattice.errors import NameNotFound
from lattice.web.visit import Visit

_WINDOW_BYTES = 64 * 1024


def text(visit: Visit) -> Response:
    offset = visit.number("offset")
    window = visit.store.show(visit.name, offset=offset, limit=_WINDOW_BYTES)
    if not isinstance(window, Window):
        raise NameNotFound(f"No record is named {visit.name!r}.")
    return visit.render("text.html", window=window, marks=visit.request.query_params.getlist("mark"))


def raw(visit: Visit) -> Response:
    visit.store.raw_blocks(visit.name, limit=0)  # Refuses a wrong name before the reply has begun.
    return StreamingResponse(_blocks(visit.store.path, visit.name), media_type="text/plain")


def image(visit: Visit) -> Response:
    images, number = visit.store.images(visit.name), visit.request.path_params["number"]
    if number >= len(images):
        raise NameNotFound(f"The record {visit.name} has no such image.")
    return Response(images[number].data, media_type=images[number].media_type)


def _blocks(path: Path, name: str) -> Iterator[bytes]:
    """Yields the stored bytes. It opens the store again, since the visit's is closed before they are sent."""
    with Store(path) as store:
        yield from store.raw_blocks(name)
