"""Remotes over HTTP and HTTPS, with the proxy and certificate settings of the user's git config."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

from dulwich.client import GitClient, HTTPUnauthorized, Urllib3HttpGitClient
from dulwich.config import ConfigFile, StackedConfig
from dulwich.errors import NotGitRepository

from lattice.errors import Declined, LatticeError
from lattice.sync.transport import credentials
from lattice.sync.transport.wire import WireTransport, cause

T = TypeVar("T")

_SILENCE_SECONDS = 120


class HttpTransport(WireTransport):
    def _talk(self, conversation: Callable[[GitClient], T]) -> T:
        """As git does, it asks for credentials only once the server has."""
        try:
            return self._attempt(conversation)
        except HTTPUnauthorized:
            filled = None if self._server.password else credentials.fill(self._server)
        if filled is None:
            raise self._unauthorized()
        self._server = filled
        try:
            result = self._attempt(conversation)
        except HTTPUnauthorized:
            credentials.report(filled, accepted=False)
            raise self._unauthorized() from None
        credentials.report(filled, accepted=True)
        return result

    def _attempt(self, conversation: Callable[[GitClient], T]) -> T:
        server = self._server
        origin = f"{server.scheme}://{server.authority}"
        try:
            client = _SmartClient(
                origin + server.path,
                config=_git_config(),
                username=server.user,
                password=server.password,
                timeout=_SILENCE_SECONDS,
            )
            return conversation(client)
        except (LatticeError, HTTPUnauthorized):
            raise
        except NotGitRepository as error:
            raise Declined(
                f"There is no git repository at {origin}{server.path}.",
                "Check the URL, and that your account may see the repository.",
            ) from error
        except Exception as error:  # dulwich and urllib3 report a broken conversation in many ways.
            raise Declined(
                f"Talking to {origin} failed: {cause(error)}.",
                "Check the URL, the network and your access to the repository, then try again.",
            ) from error

    def _unauthorized(self) -> Declined:
        server = self._server
        problem = "refused the credentials" if server.password else "wants credentials, and none were given"
        return Declined(
            f"{server.authority} {problem}.",
            "Set up a git credential helper (see `git help credentials`), or use an SSH URL.",
        )


class _SmartClient(Urllib3HttpGitClient):
    def _http_request(self, *arguments: Any, **options: Any) -> Any:
        """Left alone, dulwich takes a login page for a dumb server, whose packs it would hold in memory."""
        response, read = super()._http_request(*arguments, **options)
        if not (response.content_type or "").startswith("application/x-git-"):
            response.close()
            raise NotGitRepository
        return response, read


def _git_config() -> StackedConfig:
    environment = ConfigFile()
    if authorities := os.environ.get("GIT_SSL_CAINFO"):
        environment.set((b"http",), b"sslCAInfo", os.fsencode(authorities))
    return StackedConfig([environment, *StackedConfig.default_backends()])
