"""Remotes on a path: a git repository, or another lattice store. No git binary takes part."""

import os
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from dulwich.config import ConfigFile
from dulwich.errors import PackedRefsException
from dulwich.file import FileLocked
from dulwich.objects import ZERO_SHA, ObjectID
from dulwich.refs import DiskRefsContainer, Ref

from lattice.errors import Declined, StoreDamaged
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId, Refs
from lattice.git.repack import merge_small_packs
from lattice.store.config import CONFIG_FILE
from lattice.store.location import STORE_NAME
from lattice.sync.transport.interface import (
    STATE_REF,
    FetchResult,
    PushPlanner,
    PushRequest,
    Transport,
    concurrent_push_error,
    push_to_store_error,
)
from lattice.sync.transport.packed import PackedSource, with_progress
from lattice.system.files import TEMPORARY_PREFIX, ensure_directory, sync_directory
from lattice.system.progress import Progress

_GUARDING_HOOKS = ("pre-receive", "update")
_USUAL_EXTENSIONS = {b"objectformat": b"sha1", b"refstorage": b"files"}
_ABANDONED_SECONDS = 3600
_LOCK_WAIT_SECONDS = 1.0


def open_folder(path: Path, progress: Progress) -> Transport:
    """Returns a transport to the store or git repository at `path`, trying the folders that git would."""
    for folder in (path / STORE_NAME, path, path / ".git", Path(f"{path}.git")):
        if (folder / "HEAD").is_file() and (folder / "objects").is_dir():
            is_store = (folder / CONFIG_FILE).is_file()
            return OtherStore(folder) if is_store else GitFolder(folder, progress)
    raise Declined(
        f"{path} is not a git repository." if path.exists() else f"{path} does not exist.",
        f"Check the path and that its disk is mounted, or make one with `git init --bare {path}`.",
    )


class OtherStore:
    """Another lattice store, which can be pulled from but not pushed to."""

    def __init__(self, path: Path) -> None:
        self._refs = Refs(path)
        self._objects = Objects(path / "objects")

    def fetch(self, haves: list[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        return FetchResult(self._refs.own(), PackedSource(self._objects), has_other_refs=False)

    def push(self, plan: PushPlanner) -> int:
        raise push_to_store_error()

    def close(self) -> None:
        self._objects.close()


class GitFolder:
    """A git repository on this machine or on a mounted disk."""

    def __init__(self, path: Path, progress: Progress) -> None:
        _check_extensions(path)
        self._path = path
        self._progress = progress
        self._objects = Objects(path / "objects")

    def fetch(self, haves: list[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        state = self._state()
        refs = {STATE_REF: state} if state else {}
        return FetchResult(refs, PackedSource(self._objects), self._has_other_refs())

    def push(self, plan: PushPlanner) -> int:
        old = self._state()
        request = plan(old)
        if request is None:
            return 0
        self._check_hooks()
        try:
            sent = self._write_pack(request)
            self._move_ref(old, request.state)
        except OSError as error:
            raise Declined(
                f"{self._path} could not be written: {error.strerror or error}.",
                "Put that right, and push again.",
            ) from error
        with suppress(OSError):
            self._tidy()
        return sent

    def close(self) -> None:
        self._objects.close()

    def _state(self) -> ObjectId | None:
        try:
            return Refs(self._path).get(STATE_REF)
        except StoreDamaged as error:
            raise Declined(
                f"The remote's {STATE_REF} is damaged.", "Delete that file there, and push again."
            ) from error

    def _has_other_refs(self) -> bool:
        with suppress(PackedRefsException):
            return bool(DiskRefsContainer(self._path).allkeys() - {b"HEAD", STATE_REF.encode()})
        return True

    def _check_hooks(self) -> None:
        """Refuses a repository that guards pushes with a hook.

        Running the hook would let a stored URL run a command, and skipping it would slip past the guard.
        """
        for hook in (self._path / "hooks" / name for name in _GUARDING_HOOKS):
            if os.access(hook, os.X_OK):
                raise Declined(
                    f"The remote guards pushes with {hook}, and lattice runs no hook.",
                    "Reach it over SSH, where git runs the hook, or use another repository.",
                )

    def _write_pack(self, request: PushRequest) -> int:
        """Writes the objects that the repository lacks as one pack, and returns their bytes."""
        source = request.source
        ensure_directory(self._objects.pack_folder)
        with self._objects.writing() as pack:
            names = [name for name in request.names if name not in self._objects]
            for entry in with_progress(source.entries(names), len(names), "Sending", self._progress):
                pack.append(*entry)
            pack.finish()
        return source.transferred

    def _move_ref(self, old: ObjectId | None, new: ObjectId) -> None:
        """Moves the state ref from `old` to `new`, or raises if someone else has moved it.

        It takes git's own lock on the ref, since a real git may be serving the same folder.
        """
        ref = self._path / STATE_REF
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        ensure_directory(ref.parent)
        while (moved := self._try_move_ref(old, new)) is None:
            if time.monotonic() > deadline:
                raise Declined(
                    f"The remote is locked by {ref}.lock.",
                    "Push again. If nothing else is writing there, delete that file first.",
                )
            time.sleep(0.02)
        if not moved:
            raise concurrent_push_error()
        sync_directory(ref.parent)

    def _try_move_ref(self, old: ObjectId | None, new: ObjectId) -> bool | None:
        """Returns whether the ref moved, or None if it is locked."""
        with suppress(FileLocked):
            refs = DiskRefsContainer(self._path)
            return refs.set_if_equals(Ref(STATE_REF.encode()), ObjectID(old or ZERO_SHA), ObjectID(new))
        return None

    def _tidy(self) -> None:
        """Deletes what killed pushes left, and merges small packs unless others use the repository.

        No git ever runs in a repository that only lattice writes to, so nothing else would.
        """
        folder = self._objects.pack_folder
        for leftover in folder.glob(TEMPORARY_PREFIX + "[0-9a-f]" * 16 + "*"):
            if leftover.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                leftover.unlink()
        is_shared = (self._path / "objects/info/alternates").exists() or any(folder.glob("*.keep"))
        if not is_shared and not self._has_other_refs():
            merge_small_packs(self._objects)


def _check_extensions(path: Path) -> None:
    """Refuses a repository with SHA-256 ids or a reftable."""
    with suppress(FileNotFoundError, ValueError):
        for key, value in ConfigFile.from_path(path / "config").items((b"extensions",)):
            if _USUAL_EXTENSIONS.get(key.lower(), value) != value:
                raise Declined(
                    f"{path} has git's {key.decode()} set to {value.decode(errors='replace')}.",
                    "lattice needs SHA-1 ids and refs in files, which `git init --bare` gives by default.",
                )
