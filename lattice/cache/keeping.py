"""Keeps the cache across a removal that took no text, such as a `gc` that only thinned snapshots."""

from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from lattice.cache.build import Target
from lattice.cache.catalog import Catalog
from lattice.cache.failures import is_damage, is_from_environment
from lattice.cache.folder import CacheFolder
from lattice.store.repository import Repository
from lattice.system.files import remove_file
from lattice.system.lock import locked


def keep_cache(repository: Repository, signature: str) -> bool:
    """Makes the build with this signature count for the new removal list. Returns whether there was one."""
    folder = CacheFolder.of(repository)
    with locked(folder.lock):
        build = folder.current_build()
        try:
            if build is None or not _sign_again(
                build / "catalog.db", signature, Target.of(repository).signature
            ):
                return False
        except Exception as error:
            if not (is_damage(error, folder.path) or is_from_environment(error)):
                raise
            return False
        for path in folder.path.iterdir():
            if path.is_file() and path != repository.cache_pointer:
                remove_file(path)  # It describes the history, or the packs, as they were.
    return True


def _sign_again(path: Path, old: str, new: str) -> bool:
    with closing(Catalog(path)) as catalog, catalog.db:
        catalog.begin()
        state = catalog.state()
        if state.signature == old:
            catalog.set_state(replace(state, signature=new))
        return state.signature in (old, new)
