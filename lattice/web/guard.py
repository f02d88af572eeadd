"""Lets in only the holder of the address, and tells the browser to trust nothing that is stored.

Other sites and other users of the machine can reach a loopback port.
"""

import secrets
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # What is forgotten must not live on in the browser's cache.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_REFUSAL = "Open the address that `lattice web` printed. Each run makes a new one.\n"


class Guard:
    """Wraps `app`. A request with the token gets a cookie, and only one with the cookie gets through."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.token = secrets.token_urlsafe()
        self._app = app
        self._single_use: set[str] = set()
        # Another site can point its own name at 127.0.0.1, but cannot send these.
        self._hosts = {name + ("" if port == 80 else f":{port}") for name in ("127.0.0.1", "localhost")}
        # A host's ports share their cookies, so two servers would overwrite one with a fixed name.
        self._cookie_name = f"lattice-{port}"
        self._cookie = secrets.token_urlsafe()

    def single_use_token(self) -> str:
        token = secrets.token_urlsafe()
        self._single_use.add(token)
        return token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._responder(Request(scope))(scope, receive, send_with_headers)

    def _responder(self, request: Request) -> ASGIApp:
        if request.headers.get("host") in self._hosts and not _is_from_another_page(request):
            has_cookie = _same(request.cookies.get(self._cookie_name, ""), self._cookie)
            token = request.query_params.get("token")
            if token is not None and (self._accept(token) or has_cookie):
                return self._welcome(request)
            if has_cookie:
                return self._app
        return PlainTextResponse(_REFUSAL, 403)

    def _accept(self, token: str) -> bool:
        if token in self._single_use:
            self._single_use.remove(token)
            return True
        return _same(token, self.token)

    def _welcome(self, request: Request) -> Response:
        """Sets the cookie, and sends the browser to the same address without the token."""
        path = "/" + quote(request.scope["path"].lstrip("/"))  # Two slashes would name another host.
        query = request.url.remove_query_params("token").query
        response = RedirectResponse(f"{path}?{query}" if query else path, 303)
        response.set_cookie(self._cookie_name, self._cookie, httponly=True, samesite="lax")
        return response


def _is_from_another_page(request: Request) -> bool:
    """Whether another site is loading this in the background. It may only link here.

    To a cookie, a page on another loopback port is the same site, so the browser would send it.
    """
    is_own = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    return not is_own and request.headers.get("sec-fetch-dest") != "document"


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
