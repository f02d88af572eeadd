"""Says whether a path in a log is a file of this checkout.

Logs come from other machines, worktrees and systems, so only a path's end can be compared. The folder
that is left over must then be a copy of this project, and not another one with a file of the same name.
"""

import os
import posixpath
import re
from functools import cache, lru_cache
from pathlib import Path
from unicodedata import normalize

from lattice.blame.checkout import Checkout
from lattice.cache.tables.edits import Edits, StoredEdit
from lattice.git.checkout import git_directory, main_checkout
from lattice.store.folders import project_folders
from lattice.text.code_lines import key_hashes

_WINDOWS = re.compile(r"[A-Za-z]:/|//")


@lru_cache(maxsize=1024)
def portable(path: str) -> str:
    """Spells a path of any system with forward slashes, and in lower case if it is from Windows."""
    path = posixpath.normpath(normalize("NFC", path).replace("\\", "/"))
    return path.lower() if _WINDOWS.match(path) else path


def endings(path: str) -> list[str]:
    """Returns what a logged path may be called inside a checkout, longest first."""
    parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".", "..")]
    return ["/".join(parts[start:]) for start in range(len(parts))]


class Places:
    """Places the paths of logs in one checkout."""

    def __init__(self, checkout: Checkout, edits: Edits) -> None:
        self._checkout = checkout
        self._edits = edits
        main = main_checkout(checkout.root) or checkout.root
        self._own = {portable(str(folder)) for folder in (checkout.root, *project_folders(main))}
        self._namesakes = cache(self._find_namesakes)
        self._is_copy = cache(self._looks_like_copy)
        self._is_other_project = cache(self._has_other_history)

    def is_file(self, edit: StoredEdit, path: str) -> bool:
        """Whether an edit was made to the file `path`, here or in a copy of this checkout."""
        logged = portable(edit.path)
        name = normalize("NFC", path.lower() if _WINDOWS.match(logged) else path)
        if logged == name:
            return True  # The log names no folder at all.
        if not logged.endswith(f"/{name}"):
            return False
        folder = logged.removesuffix(f"/{name}")
        if folder in self._own:
            return True
        if self._is_subfolder(folder, path, edit):
            return False
        return not self._is_other_project(folder) and self._is_copy(folder, edit.conversation, path)

    def is_local(self, path: str) -> bool:
        """Whether a logged path is in one of this project's folders on this machine, present or former."""
        return any(f"{portable(path)}/".startswith(f"{own}/") for own in self._own)

    def is_from_project(self, edit: StoredEdit) -> bool:
        """Whether an edit, to whatever file, was made by a conversation that worked on this project."""
        folder = portable(edit.cwd or "")
        if self.is_local(folder):
            return True
        return not self._is_other_project(folder) and self._is_copy(folder, edit.conversation, None)

    def _is_subfolder(self, folder: str, path: str, edit: StoredEdit) -> bool:
        """Whether `folder` is inside the project, as when `README.md` is really `docs/README.md`."""
        namesakes = self._namesakes(folder, path)
        started_there = folder == portable(edit.cwd or "")
        if self.is_local(folder):
            # A worktree that lay inside the checkout is gone by now. The agent ran in it, or its path tells.
            inner = min((folder.removeprefix(own) for own in self._own), key=len)
            return bool(namesakes) or not (started_there or "worktree" in inner)
        if not started_there:
            return bool(namesakes)
        # A project may have a subfolder of its own name, so only the text tells the two files apart.
        written = key_hashes([line[1:] for line in edit.diff.split(b"\n")])
        return any(written & key_hashes(self._checkout.keys(None, name)) for name in namesakes)

    def _find_namesakes(self, folder: str, path: str) -> list[str]:
        return [f"{ending}/{path}" for ending in endings(folder) if self._exists(f"{ending}/{path}")]

    def _has_other_history(self, folder: str) -> bool:
        """Whether `folder` is a checkout on this machine that shares no history with this one."""
        if "\0" in folder or not Path(folder).is_absolute() or not git_directory(Path(folder)):
            return False
        with Checkout(Path(folder)) as other:
            ours, theirs = self._checkout.first_commits, other.first_commits
        return bool(ours and theirs) and ours.isdisjoint(theirs)

    def _looks_like_copy(self, folder: str, conversation: str, known: str | None) -> bool:
        """Whether the files that a conversation edited in `folder` are this project's, as `known` is."""
        names = [
            "/".join(re.split(r"[/\\]", path)[-portable(path).removeprefix(folder).count("/") :])
            for path in self._edits.paths_of(conversation)
            if portable(path).startswith(f"{folder}/")
        ]
        others = [name for name in names if name != known and not name.endswith("*")]
        if len(others) < (2 if known else 1):
            return True
        return any(map(self._exists, others)) or self._ever_existed(others)

    def _exists(self, path: str) -> bool:
        return os.path.lexists(self._checkout.root / path)

    def _ever_existed(self, paths: list[str]) -> bool:
        inside = [path for path in paths if re.fullmatch(r"[^\0\n]+", path) and ".." not in path.split("/")]
        stdin = "\n".join(["--", *inside, ""]).encode(errors="replace")
        return bool(inside and self._checkout.git("rev-list", "-1", "--all", "--stdin", stdin=stdin))
