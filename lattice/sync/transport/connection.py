"""Chooses the transport for a URL."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from lattice.errors import InvalidArgument
from lattice.git.objects import Objects
from lattice.store.repository import Repository
from lattice.sync.transport import addresses
from lattice.sync.transport.interface import Transport
from lattice.system.files import ensure_directory, remove_folder


@contextmanager
def open_transport(repository: Repository, url: str, *, uses_store: bool) -> Iterator[Transport]:
    """Yields a transport to `url`. Needs the writer's lock.

    Without `uses_store` it never reads the store's objects, and so cannot name one to the host.
    """
    folder = ensure_directory(repository.transfer_folder)
    try:
        local = repository.objects if uses_store else None
        with closing(_transport(repository, url, folder, local)) as transport:
            yield transport
    finally:
        remove_folder(folder)


def _transport(repository: Repository, url: str, folder: Path, local: Objects | None) -> Transport:
    # Each transport is imported on demand: dulwich's client takes longer to load than a small push to a path.
    address = addresses.parse(url)
    if isinstance(address, addresses.ServerAddress):
        if not shutil.which("git"):
            from lattice.sync.transport.dulwich_client import DulwichTransport

            return DulwichTransport(url, address, folder, repository.progress)
        from lattice.sync.transport.git_client import GitTransport
        from lattice.sync.transport.git_settings import GitSettings

        settings = GitSettings.for_project(repository.path.parent, folder)
        with suppress(InvalidArgument):  # The user's own settings may lead to a protocol that only git knows.
            address = addresses.parse(settings.expand(url))
        if isinstance(address, addresses.ServerAddress):
            return GitTransport(url, address, settings, folder, local, repository.progress)
    from lattice.sync.transport.folders import open_folder

    return open_folder(address.path)
