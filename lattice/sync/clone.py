"""`clone`: a first pull into a new store, which appears whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from lattice.errors import InvalidArgument
from lattice.store.location import STORE_NAME, create_store
from lattice.store.repository import Repository
from lattice.sync.pull import pull_from
from lattice.sync.transport import addresses
from lattice.sync.transport.interface import connect
from lattice.system.files import ensure_directory, sync_directory
from lattice.system.lock import locked
from lattice.system.progress import Progress

_WORKSHOP = f"{STORE_NAME}-clone"


def clone(url: str, directory: Path, progress: Progress) -> Path:
    """Returns the new store. Credentials in `url` serve for this transfer, and are not kept."""
    stored, store = addresses.storable(url), addresses.real_path(str(directory)) / STORE_NAME
    if store.exists():
        raise InvalidArgument(
            f"{store} exists already.",
            "To merge the remote into it, run `lattice remote add origin URL` and `lattice pull` there.",
        )
    with _workshop(store.parent) as draft:
        create_store(draft)
        with closing(Repository(draft, progress)) as repository, connect(repository, url) as transport:
            repository.change_settings({"remotes.origin": stored})
            pull_from(repository, transport, "origin", stored, prune=False)
        draft.rename(store)
        sync_directory(store.parent)
    return store


@contextmanager
def _workshop(directory: Path) -> Iterator[Path]:
    """A place for the store beside its own. The name is fixed, so a retry clears what a kill left."""
    made = [folder for folder in (directory, *directory.parents) if not folder.exists()]
    workshop = ensure_directory(directory / _WORKSHOP)
    with locked(workshop / "clone.flock", timeout=0):
        try:
            shutil.rmtree(workshop / STORE_NAME, ignore_errors=True)
            yield workshop / STORE_NAME
        finally:
            shutil.rmtree(workshop, ignore_errors=True)
            with suppress(OSError):  # They are empty only after a failure.
                for folder in made:
                    folder.rmdir()
