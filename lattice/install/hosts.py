"""The installer of each host. A new host is one module, listed here and in `HOSTS`."""

from lattice.errors import InvalidArgument
from lattice.install import HOSTS
from lattice.install.claude import ClaudeCode
from lattice.install.codex import Codex
from lattice.install.host import Host
from lattice.install.pi import Pi

_INSTALLERS = {"claude": ClaudeCode(), "codex": Codex(), "pi": Pi()}


def installer_for(host: str) -> Host:
    """Returns the installer of the host with this name."""
    if host not in HOSTS:
        raise InvalidArgument(f"There is no host {host!r}.", f"Choose from {', '.join(HOSTS)}.")
    return _INSTALLERS[host]
