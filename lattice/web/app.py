"""The routes, and the pages that errors become."""

from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from lattice.api import Store
from lattice.errors import InvalidArgument, LatticeError, NameNotFound
from lattice.web.rendering import render, static_text
from lattice.web.screens import blame, conversation, log, search, sessions, stored
from lattice.web.visit import Visit

Screen = Callable[[Visit], Response]

_SCREENS: dict[str, Screen] = {
    "/": sessions.listing,
    "/stats": sessions.stats,
    "/search": search.results,
    "/c/{name}": conversation.by_name,
    "/c/{name}/outline": conversation.outline,
    "/c/{name}/handoff": conversation.handoff,
    "/r/{name}": conversation.at_record,
    "/r/{name}/text": stored.text,
    "/r/{name}/raw": stored.raw,
    "/r/{name}/images/{number:int}": stored.image,
    "/blame/": blame.files,
    "/blame/{path:path}": blame.lines,
    "/log": log.snapshots,
    "/log/{name}": log.diff,
    "/revision": lambda visit: PlainTextResponse(visit.revision),
}
# Windows takes media types from its registry, where a script is often plain text, so they are named here.
_STATIC = {"style.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}


def make_app(store: Path, folder: Path) -> Starlette:
    """Returns the page for the store at `store`, and the checkout around `folder`."""

    def route(path: str, screen: Screen) -> Route:
        def answer(request: Request) -> Response:
            # Nothing stays open between requests. So none is answered from a store that has since changed,
            # and on Windows no open file keeps `forget` from deleting it.
            with Store(store) as opened:
                return screen(Visit(request, opened, folder))

        return Route(path, answer)

    routes = [route(path, screen) for path, screen in _SCREENS.items()]
    routes += [
        Route(f"/static/{name}", Response(static_text(name), media_type=media_type), methods=["GET"])
        for name, media_type in _STATIC.items()
    ]
    handled = (LatticeError, HTTPException, OSError, Exception)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(handled, _error_page))


def _error_page(request: Request, error: Exception) -> Response:
    match error:
        case LatticeError():
            status = {NameNotFound: 404, InvalidArgument: 400}.get(type(error), 500)
            message, hint = error.message, error.hint
        case HTTPException(status_code=405):
            status, message, hint = 405, "The page only reads.", None
        case HTTPException():
            status, message, hint = error.status_code, "There is no such page.", None
        case OSError():
            status, message, hint = 500, f"{error.strerror or error}.", error.filename
        case _:
            status, message, hint = 500, "Something went wrong in lattice.", "Its terminal has the details."
    query = request.query_params.get("q", "") if request.scope["path"] == "/search" else ""
    return HTMLResponse(render("error.html", status=status, message=message, hint=hint, query=query), status)
