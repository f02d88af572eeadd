"""Remembers the state in which `gc` left the store, so that the next need not read it all to find no work."""

from contextlib import suppress

from lattice.store.repository import Repository
from lattice.system.files import read_if_present, write_atomically
from objects_format.ids import content_id

_FILE = "tidy"


def note_tidy(repository: Repository) -> None:
    """Records that every object is sound, and that a ref leads to it."""
    with suppress(OSError):
        repository.cache_folder.mkdir(exist_ok=True)
        write_atomically(repository.cache_folder / _FILE, _state(repository), durable=False)


def is_tidy(repository: Repository) -> bool:
    """Tells whether no ref and no file of objects has changed since `note_tidy`, and no sweep is due."""
    noted = read_if_present(repository.cache_folder / _FILE)
    return noted == _state(repository) and not repository.sweep_marker.exists()


def _state(repository: Repository) -> bytes:
    objects = repository.objects
    paths = [*objects.pack_folder.glob("pack-*"), *map(objects.loose_path, objects.loose())]
    stats = {path.name: path.stat() for path in paths}
    files = sorted((name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats.items())
    refs = sorted((repository.refs.own() | repository.refs.others()).items())
    return content_id(repr((refs, files)).encode()).encode()
