"""Reads what the cache remembers of a damaged store, which can name what is gone and where it came from."""

import sqlite3
from contextlib import closing, suppress

from msgspec import Struct

from lattice.store.repository import Repository
from lattice.system.files import read_if_present
from objects_format import codec
from objects_format.errors import FormatError
from objects_format.grow_only_sets import Removals


class Clues(Struct):
    """What the store held when the cache was last brought up to date.

    `conversations` maps each id to the path that it was read from. `erasures` is part of the removal list.
    """

    conversations: dict[str, str] = {}
    artifacts: set[str] = set()
    erasures: Removals = Removals()


def read_clues(repository: Repository) -> Clues:
    """Returns whatever can be read from the cache's files.

    It reads them directly, since opening the cache would bring it in line with the damaged store.
    """
    clues = Clues()
    for path in repository.cache_folder.glob("erasures-*.json"):
        with suppress(FormatError):
            clues.erasures = clues.erasures.union(codec.decode(path.read_bytes(), Removals))
    build = (read_if_present(repository.cache_pointer) or b"").decode("ascii", "replace")
    catalog = repository.cache_folder / build / "catalog.db"
    if build.isidentifier() and catalog.is_file():
        with suppress(sqlite3.Error), closing(sqlite3.connect(catalog)) as db:
            clues.conversations = dict(db.execute("SELECT conversation, path FROM versions"))
            clues.artifacts = {name for (name,) in db.execute("SELECT id FROM artifacts")}
    return clues
