"""Turns what git, ssh or a host said about a failed transfer into an error with a next step."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from lattice.errors import Declined, RemoteUnreachable, StoreDamaged
from lattice.sync.transport.addresses import ServerAddress

SILENCE_SECONDS = 180
"""How long a transfer that nobody watches waits for a sign of life."""

SHA1_HINT = "lattice needs SHA-1 ids. Make the repository with `git init --bare --object-format=sha1`."

_SHOWN_LINES = 12
_NO_CONNECTION = (
    r"(?i)could(n't| not) (resolve|connect)|failed to (connect|resolve)|name resolution|no route to host"
    r"|network is (unreachable|down)|timed out|connection (was )?(refused|reset|closed)"
    r"|returned error: 50[234]"
)
_HINTS = {
    r"hash algorithm|object format": SHA1_HINT,
    r"(?i)maximum allowed size|too large|\b413\b|size limit": (
        "The host limits the size of a push or a file. Raise the limit, or use another host."
    ),
    r"(?i)authentication failed|could not read (username|password)|unauthorized|no valid credentials": (
        "Set up a git credential helper (see `git help credentials`), or use an SSH URL."
    ),
}


class TransferFailed(Exception):
    """A conversation with a server failed. `lines` say why."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = [line.strip() for line in lines if line.strip()][-_SHOWN_LINES:]

    def explained(self, server: ServerAddress) -> Declined:
        """Returns the error to show, without the user and the password of any URL."""
        said = re.sub(r"://[^/\s]*@", "://", "".join(f"\n  {line}" for line in self.lines))
        if re.search(_NO_CONNECTION, said) and "remote:" not in said:
            return RemoteUnreachable(
                f"{server.authority} cannot be reached:{said}",
                "Check the URL and the network, and try again.",
            )
        hints = (hint for sign, hint in _HINTS.items() if re.search(sign, said))
        return Declined(
            f"Talking to {server.authority} failed:{said}",
            next(hints, "Check the URL, and that you may read the repository and force-push refs/lattice/*."),
        )


@contextmanager
def reporting_remote_damage() -> Iterator[None]:
    """Reports damage found inside the block as the remote's, not as this store's."""
    try:
        yield
    except StoreDamaged as error:
        raise Declined(
            f"The remote is damaged, so nothing was taken from it. {error.message}",
            "Push from a sound store to a new repository, and use that.",
        ) from error


def has_terminal() -> bool:
    """Returns whether someone is there to answer a prompt, or to give up waiting."""
    return any(stream and not stream.closed and stream.isatty() for stream in (sys.stdin, sys.stderr))
