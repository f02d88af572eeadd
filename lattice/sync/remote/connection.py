"""Opens a remote, with its key if it has one."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from lattice.store.repository import Repository
from lattice.sync import tracking
from lattice.sync.remote.interface import Remote
from lattice.sync.remote.plain import PlainRemote
from lattice.sync.transport.addresses import real_path
from lattice.sync.transport.connection import open_transport
from lattice.system import clock
from objects_format.ids import compound_id


@contextmanager
def connect(repository: Repository, name: str, url: str) -> Iterator[Remote]:
    """Yields the remote `name`, which is at `url`. Needs the writer's lock."""
    key_file = repository.settings().keys.get(name)
    sender = compound_id("sender", clock.hostname(), ascii(str(repository.path)))[:12]
    with open_transport(repository, url, uses_store=key_file is None) as transport:
        if key_file is None:
            yield PlainRemote(repository, transport, sender)
            return
        from lattice.sync.remote.encrypted import EncryptedRemote
        from lattice.sync.remote.keys import Key

        key, seen_file = Key(real_path(key_file)), tracking.seen_file(repository, name)
        with closing(EncryptedRemote(repository, transport, sender, key, seen_file)) as remote:
            yield remote
