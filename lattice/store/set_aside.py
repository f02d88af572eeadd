"""`pending/damaged/`: unreadable files of the journal, kept where they do not block a commit."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from lattice.system.files import (
    ensure_directory,
    list_names,
    move,
    remove_file,
    remove_leftovers,
    write_atomically,
)
from objects_format import codec
from objects_format.content import Observation
from objects_format.errors import FormatError


class SetAside:
    """The folder of set-aside files. Changing it needs the journal's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def take(self, path: Path) -> None:
        """Moves a file here. A random suffix keeps it from replacing an earlier file of the same name."""
        move(path, ensure_directory(self.folder) / f"{path.name[:64]}.{os.urandom(4).hex()}")

    def files(self) -> list[Path]:
        return [self.folder / name for name in list_names(self.folder)]

    def observations(self) -> dict[Path, Observation]:
        """Returns, by file, the observations that are sound and are here because their output is not."""
        found = {}
        for path in self.files():
            if path.name.startswith("obs_"):
                with suppress(OSError, FormatError):
                    observation = codec.decode(path.read_bytes(), Observation)
                    if observation.id == path.stem:
                        found[path] = observation
        return found

    def erase(
        self,
        clean: Callable[[bytes], bytes],
        is_removed: Callable[[Observation], bool],
        artifacts: Collection[str],
    ) -> None:
        """Deletes the files of forgotten results, and takes the known secrets out of the others."""
        observations = self.observations().values()
        removed = [observation for observation in observations if is_removed(observation)]
        names = {*artifacts, *(observation.id for observation in removed)}
        names.update(observation.artifact for observation in removed)
        for path in self.files():
            if not path.is_file():
                continue
            if path.stem in names:
                remove_file(path)
            else:
                clean_file(path, clean)
        remove_leftovers(self.folder)


def clean_file(path: Path, clean: Callable[[bytes], bytes]) -> None:
    """Passes a file's bytes through `clean`, and replaces the file if that changes them."""
    data = path.read_bytes()
    if (cleaned := clean(data)) != data:
        write_atomically(path, cleaned)
