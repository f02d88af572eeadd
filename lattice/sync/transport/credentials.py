"""Credentials for HTTP, from git's helpers. They live in memory for one command."""

import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from lattice.sync.transport.addresses import ServerAddress


def fill(server: ServerAddress) -> ServerAddress | None:
    """The server with a user and a password, if a helper or the person at the terminal gives them."""
    answer = _git_credential("fill", replace(server, password=None))
    if "username" not in answer or "password" not in answer:
        return None
    return replace(server, user=answer["username"], password=answer["password"])


def report(server: ServerAddress, *, accepted: bool) -> None:
    """Lets helpers keep credentials that worked, and drop those that did not."""
    _git_credential("approve" if accepted else "reject", server)


def _git_credential(action: str, server: ServerAddress) -> dict[str, str]:
    fields = {
        "protocol": server.scheme,
        "host": server.authority,
        "path": unquote(server.path).strip("/"),
        "username": server.user,
        "password": server.password,
    }
    with suppress(OSError, subprocess.CalledProcessError):
        answer = subprocess.run(
            ["git", "credential", action],
            input="".join(f"{key}={value}\n" for key, value in fields.items() if value).encode(),
            stdout=subprocess.PIPE,  # Its stderr stays ours, since a helper may have something to ask.
            check=True,
            cwd=Path.cwd().anchor,  # Outside any repository, so that no store's config can name a helper.
        )
        rows = (line.partition("=") for line in answer.stdout.decode("utf-8", "replace").splitlines())
        return {key: value for key, _, value in rows}
    return {}
