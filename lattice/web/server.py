"""Serves the page on the loopback address."""

import errno
import socket
from pathlib import Path

import uvicorn

from lattice.errors import InvalidArgument
from lattice.web.app import make_app
from lattice.web.guard import Guard


class Server:
    """Listens from the start, so its address works before `run` is called. Port 0 is any free port.

    `folder` is in the checkout whose files can be blamed.
    """

    def __init__(self, store: Path, folder: Path, port: int = 0) -> None:
        self._listener = _listen(port)
        self.port: int = self._listener.getsockname()[1]
        self._guard = Guard(make_app(store, folder), self.port)
        # An access log would hold the token.
        config = uvicorn.Config(
            self._guard, log_level="error", access_log=False, lifespan="off", ws="none", proxy_headers=False
        )
        self._uvicorn = uvicorn.Server(config)

    @property
    def url(self) -> str:
        """The address that lets its holder in for as long as this server runs."""
        return self._with_token(self._guard.token)

    def single_use_url(self) -> str:
        """Returns an address for starting a browser, whose command line other users can read."""
        return self._with_token(self._guard.single_use_token())

    def run(self) -> None:
        """Answers requests until `stop` or Ctrl-C."""
        self._uvicorn.run([self._listener])

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def _with_token(self, token: str) -> str:
        return f"http://127.0.0.1:{self.port}/?token={token}"


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise InvalidArgument(
            f"Port {port} {cause}.", "Choose another, or leave out --port to get a free one."
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
