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
from lattice.store.repository import Repository
from lattice.sync.state import STATE_REF, store_refs
from lattice.sync.transport.interface import (
    FetchResult,
    Plan,
    PushRequest,
    Transport,
    not_for_pushing,
    overtaken,
)
from lattice.sync.transport.packed import PackedSource, counted
from lattice.system.files import TEMPORARY_PREFIX, ensure_directory, sync_directory

_GUARDING_HOOKS = ("pre-receive", "update")
_USUAL_EXTENSIONS = {b"objectformat": b"sha1", b"refstorage": b"files"}
_ABANDONED_SECONDS = 3600
_LOCK_WAIT_SECONDS = 1.0


def open_folder(repository: Repository, path: Path) -> Transport:
    for folder in (path / STORE_NAME, path, path / ".git", Path(f"{path}.git")):
        if (folder / "HEAD").is_file() and (folder / "objects").is_dir():
            return (OtherStore if (folder / CONFIG_FILE).is_file() else GitFolder)(repository, folder)
    raise Declined(
        f"{path} is not a git repository." if path.exists() else f"{path} does not exist.",
        f"Check the path and that its disk is mounted, or make one with `git init --bare {path}`.",
    )


class _Folder:
    def __init__(self, repository: Repository, path: Path) -> None:
        self._repository = repository
        self._path = path
        self._objects = Objects(path / "objects")

    def close(self) -> None:
        self._objects.close()


class OtherStore(_Folder):
    def fetch(self, haves: list[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        return FetchResult(self._steady_refs(), PackedSource(self._objects), has_other_refs=False)

    def _steady_refs(self) -> dict[str, ObjectId]:
        """They are read one by one, and a removal in between would pair its list with the old history."""
        refs = Refs(self._path)
        found = store_refs(refs)
        while (again := store_refs(refs)) != found:
            found = again
        return found

    def push(self, plan: Plan) -> int:
        raise not_for_pushing()


class GitFolder(_Folder):
    def __init__(self, repository: Repository, path: Path) -> None:
        _check_extensions(path)
        super().__init__(repository, path)

    def fetch(self, haves: list[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        state = self._state()
        return FetchResult(
            {STATE_REF: state} if state else {}, PackedSource(self._objects), self._has_other_refs()
        )

    def push(self, plan: Plan) -> int:
        old = self._state()
        shipment = plan(old)
        if shipment is None:
            return 0
        self._check_hooks()
        try:
            sent = self._write(shipment)
            self._swap(old, shipment.state)
        except OSError as error:
            raise Declined(
                f"{self._path} could not be written: {error.strerror or error}.",
                "Put that right, and push again.",
            ) from error
        with suppress(OSError):
            self._tidy()
        return sent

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
        """A stored URL must not lead to running a command, but neither may a push slip past a guard."""
        for hook in (self._path / "hooks" / name for name in _GUARDING_HOOKS):
            if os.access(hook, os.X_OK):
                raise Declined(
                    f"The remote guards pushes with {hook}, and lattice runs no hook.",
                    "Reach it over SSH, where git runs the hook, or use another repository.",
                )

    def _write(self, shipment: PushRequest) -> int:
        source = PackedSource(self._repository.objects)
        ensure_directory(self._objects.pack_folder)
        with self._objects.writing() as pack:
            names = [name for name in shipment.names if name not in self._objects]
            for entry in counted(source.entries(names), len(names), "Sending", self._repository.progress):
                pack.append(*entry)
            pack.finish()
        return source.transferred

    def _swap(self, old: ObjectId | None, new: ObjectId) -> None:
        """Under git's own lock on the ref, since a real git may be serving the same folder."""
        ref, deadline = self._path / STATE_REF, time.monotonic() + _LOCK_WAIT_SECONDS
        ensure_directory(ref.parent)
        while (swapped := self._try_swap(old, new)) is None:
            if time.monotonic() > deadline:
                raise Declined(
                    f"The remote is locked by {ref}.lock.",
                    "Push again. If nothing else is writing there, delete that file first.",
                )
            time.sleep(0.02)
        if not swapped:
            raise overtaken()
        sync_directory(ref.parent)

    def _try_swap(self, old: ObjectId | None, new: ObjectId) -> bool | None:
        with suppress(FileLocked):
            refs = DiskRefsContainer(self._path)
            return refs.set_if_equals(Ref(STATE_REF.encode()), ObjectID(old or ZERO_SHA), ObjectID(new))
        return None

    def _tidy(self) -> None:
        """No git ever runs in a repository that only lattice writes to, so none will merge its packs."""
        folder = self._objects.pack_folder
        for leftover in folder.glob(TEMPORARY_PREFIX + "[0-9a-f]" * 16 + "*"):
            if leftover.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                leftover.unlink()
        is_shared = (self._path / "objects/info/alternates").exists() or any(folder.glob("*.keep"))
        if not is_shared and not self._has_other_refs():
            merge_small_packs(self._objects)


def _check_extensions(path: Path) -> None:
    with suppress(FileNotFoundError, ValueError):
        for key, value in ConfigFile.from_path(path / "config").items((b"extensions",)):
            if _USUAL_EXTENSIONS.get(key.lower(), value) != value:
                raise Declined(
                    f"{path} has git's {key.decode()} set to {value.decode(errors='replace')}.",
                    "lattice needs SHA-1 ids and refs in files, which `git init --bare` gives by default.",
                )
