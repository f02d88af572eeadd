"""Confines an import to certain folders."""

import os
from pathlib import Path

from msgspec import Struct


class Roots(Struct, frozen=True):
    """Called with a path, says whether it lies under a root once `..` and every symlink are resolved."""

    folders: tuple[Path, ...]

    def __call__(self, path: Path | str) -> bool:
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(os.path.realpath(folder)) for folder in self.folders)
