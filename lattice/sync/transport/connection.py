"""Chooses the transport for a URL."""

from contextlib import closing

from lattice.git.objects import Objects
from lattice.sync.transport import addresses
from lattice.sync.transport.interface import Transport
from lattice.system.progress import Progress


def connect(url: str, local: Objects, progress: Progress) -> closing[Transport]:
    """Returns a transport to `url`, for use in a `with` statement.

    A server leaves out the objects that we say we have. Those are read from `local`.
    """
    address = addresses.parse(url)
    # Each transport is imported on demand: dulwich's client takes longer to load than a small push to a path.
    if isinstance(address, addresses.FolderAddress):
        from lattice.sync.transport.folders import open_folder

        return closing(open_folder(address.path, progress))
    if address.scheme == "ssh":
        from lattice.sync.transport.ssh import SshTransport

        return closing(SshTransport(address, local, progress))
    from lattice.sync.transport.http import HttpTransport

    return closing(HttpTransport(address, local, progress))
