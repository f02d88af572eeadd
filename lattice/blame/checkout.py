"""Reads the code's repository with git, without changing it or running any program that it names.

No command here compares the working tree with the index: that would refresh the index, and run the
repository's filters. Files in the working tree are read directly instead.
"""

import os
import re
import subprocess
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Self

from msgspec import Struct

from lattice.errors import InvalidArgument, LatticeError, NameNotFound
from lattice.git.checkout import checkout_root
from lattice.system.programs import start
from lattice.text.code_lines import line_keys

_GIT = ("git", "--no-pager", "-c", "core.fsmonitor=", "-c", "core.quotePath=false")
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # Stops the fetch in a git too old to know the variable above.
    "LC_ALL": "C",
}
# Git's other variables, which a hook inherits, could point it at another repository.
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH")
_FILES_KEPT = 64


class Commit(Struct, frozen=True):
    """A commit. Its times are in milliseconds; a rebase or an amend changes only `committed`."""

    id: str
    parents: tuple[str, ...]
    authored: int
    committed: int
    subject: str


class Checkout:
    """The checkout that `folder` is in. Paths are relative to its `root`, with forward slashes."""

    def __init__(self, folder: Path) -> None:
        root = checkout_root(folder.resolve())
        if root is None:
            raise InvalidArgument(
                f"{folder} is not in a git checkout.", "Run this inside your code's checkout."
            )
        self.root = root
        self.commit = cache(self._read_commit)
        self.keys = lru_cache(maxsize=_FILES_KEPT)(self._read_keys)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "_reader" in vars(self):
            self._reader.communicate()

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Runs git, and returns what it printed."""
        process = self._start(*arguments)
        output, errors = process.communicate(stdin)
        if process.returncode:
            raise self._failure(errors)
        return output

    def _read_commit(self, name: str) -> Commit | None:
        """Returns the commit that a revision names, or None if it is not here."""
        # A search such as `:/fix` would take a suffix as part of its text, so it is resolved first.
        found = self._object(name)
        if found and found[1] == b"tag":
            found = self._object(f"{found[0]}^{{commit}}")
        return _parse_commit(found[0], found[2]) if found and found[1] == b"commit" else None

    def require_commit(self, name: str) -> Commit:
        if commit := self.commit(name):
            return commit
        if name == "HEAD":
            raise NameNotFound(f"{self.root} has no commits yet.", "`lattice blame FILE` needs none.")
        raise NameNotFound(
            f"{name!r} is no commit or file in {self.root}.",
            "Give a commit, a range such as main..HEAD, or FILE:LINE. A shallow clone lacks older commits.",
        )

    def is_cut_off(self, commit: Commit) -> bool:
        """Whether the commit is the oldest of a shallow clone, so that what it changed is unknown."""
        return bool(commit.parents) and self.commit(commit.parents[0]) is None

    def file(self, commit: str | None, path: str) -> bytes | None:
        """Returns a file as of a commit, or as it is on disk if `commit` is None. None if there is none."""
        if commit is None:
            on_disk = self.root / path
            return on_disk.read_bytes() if on_disk.is_file() and not on_disk.is_symlink() else None
        found = self._object(f"{commit}:{path}")
        return found[2] if found and found[1] == b"blob" else None

    def _read_keys(self, commit: str | None, path: str) -> list[bytes]:
        """Returns the keys of the lines of `file(commit, path)`."""
        return line_keys(self.file(commit, path) or b"")

    def tracked_files(self) -> list[str]:
        """Returns the regular files that git tracks."""
        entries = self.git("ls-files", "--stage", "-z").split(b"\0")
        names = (entry.partition(b"\t")[2] for entry in entries if entry.startswith(b"100"))
        return list(dict.fromkeys(map(os.fsdecode, names)))

    def changed_files(self, commit: Commit) -> list[str]:
        """Returns the files that a commit changed or deleted."""
        options = ("-r", "-z", "--name-only", "--diff-filter=MD", "--ignore-submodules")
        names = self.git("diff-tree", *options, commit.parents[0], commit.id) if commit.parents else b""
        return list(map(os.fsdecode, names.split(b"\0")[:-1]))

    @cached_property
    def first_commits(self) -> set[bytes]:
        """The commits without a parent, which all clones of a project share. Empty if they are unknown."""
        if self.git("rev-parse", "--is-shallow-repository").strip() == b"true":
            return set()
        return set(self.git("rev-list", "--max-parents=0", "--all").split())

    @cached_property
    def _reader(self) -> "subprocess.Popen[bytes]":
        return self._start("cat-file", "--batch")

    def _object(self, name: str) -> tuple[str, bytes, bytes] | None:
        """Returns an object's id, type and content."""
        if not name or re.search(r"[\0\n\r]", name):
            return None
        reader = self._reader
        assert reader.stdin and reader.stdout and reader.stderr
        try:
            os.write(reader.stdin.fileno(), os.fsencode(name) + b"\n")
        except OSError:  # A broken pipe, which Windows reports as EINVAL.
            raise self._failure(reader.stderr.read()) from None
        header = reader.stdout.readline()
        if not header:
            raise self._failure(reader.stderr.read())
        if header.endswith((b" missing\n", b" ambiguous\n", b" submodule\n")):
            return None
        object_id, kind, size = header.split()
        return object_id.decode(), kind, reader.stdout.read(int(size) + 1)[:-1]

    def _start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
        }
        pipe, command = subprocess.PIPE, [*_GIT, "-C", str(self.root), *arguments]
        try:
            return start(command, stdin=pipe, stdout=pipe, stderr=pipe, env=inherited | _ENVIRONMENT)
        except FileNotFoundError:
            raise LatticeError("`why` and `blame` need git.", "Install it, or add it to PATH.") from None

    def _failure(self, errors: bytes) -> LatticeError:
        text = errors.decode(errors="replace")
        causes = re.findall(r"(?m)^(?:fatal|error): (.*?)\.?$", text) or [text.strip()]
        is_partial = "promisor" in text or "lazy fetch" in text
        hint = "This partial clone lacks old files, and lattice fetches none. `git log -p` does."
        return LatticeError(f"git cannot read {self.root}: {causes[-1]}.", hint if is_partial else None)


def _parse_commit(commit_id: str, content: bytes) -> Commit:
    header, _, message = content.decode(errors="replace").partition("\n\n")
    times = dict(re.findall(r"(?m)^(author|committer) .*> (\d{1,12}) \S+$", header))
    return Commit(
        id=commit_id,
        parents=tuple(re.findall(r"(?m)^parent (\w+)$", header)),
        authored=int(times.get("author", 0)) * 1000,
        committed=int(times.get("committer", 0)) * 1000,
        subject=message.strip().partition("\n")[0],
    )


def printable(path: str) -> str:
    """Replaces the bytes of a file's name that are not UTF-8."""
    return os.fsencode(path).decode(errors="replace")
