"""`clone`: a first pull into a new store, which appears whole or not at all."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from lattice.errors import InvalidArgument
from lattice.store.location import STORE_NAME, create_store
from lattice.store.repository import Repository
from lattice.sync.pull import pull_from
from lattice.sync.remote.connection import connect
from lattice.sync.remotes import remote_settings
from lattice.sync.transport import addresses
from lattice.system.files import OPEN_FILES_BLOCK, ensure_directory, move, remove_folder, sync_directory
from lattice.system.lock import locked
from lattice.system.progress import Progress

_STAGING_FOLDER = f"{STORE_NAME}-clone"


def clone(url: str, directory: Path, progress: Progress, key: Path | None = None) -> Path:
    """Clones `url` into `directory`, and returns the path of the new store.

    Credentials in `url` serve for this transfer, and are not kept. An encrypted remote needs its `key`.
    """
    stored_url = addresses.storable(url)
    store = addresses.real_path(str(directory)) / STORE_NAME
    if store.exists():
        raise InvalidArgument(
            f"{store} exists already.",
            "To merge the remote into it, run `lattice remote add origin URL` and `lattice pull` there.",
        )
    with _staging_path(store.parent) as staged:
        create_store(staged)
        with closing(Repository(staged, progress)) as repository:
            repository.config.change(remote_settings("origin", stored_url, key))
            with connect(repository, "origin", url) as connection:
                pull_from(repository, connection, "origin", stored_url, prune=False)
        move(staged, store)
        sync_directory(store.parent)
    return store


@contextmanager
def _staging_path(directory: Path) -> Iterator[Path]:
    """Yields a temporary path in `directory` at which to build the store.

    The name is fixed, so that a second attempt clears away what a killed one left.
    """
    created = [folder for folder in (directory, *directory.parents) if not folder.exists()]
    staging = ensure_directory(directory / _STAGING_FOLDER)
    with ExitStack() as lock:
        lock.enter_context(locked(staging / "clone.flock", timeout=0))
        try:
            remove_folder(staging / STORE_NAME)
            yield staging / STORE_NAME
        finally:
            remove_folder(staging)
            if OPEN_FILES_BLOCK:  # The lock's own file is still there.
                lock.close()
                with suppress(OSError):  # Another clone has begun meanwhile.
                    (staging / "clone.flock").unlink()
                    staging.rmdir()
            with suppress(OSError):  # They are empty only after a failure.
                for folder in created:
                    folder.rmdir()
