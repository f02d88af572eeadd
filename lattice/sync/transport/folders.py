"""Remotes on a path: a git repository, or another lattice store. No git binary takes part."""

import os
import stat
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from dulwich.config import ConfigFile
from dulwich.errors import PackedRefsException
from dulwich.file import FileLocked
from dulwich.objects import ZERO_SHA, ObjectID
from dulwich.refs import DiskRefsContainer, Ref

from lattice.errors import Declined, RemoteUnreachable, StoreDamaged
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId, RefMove, Refs
from lattice.git.repack import merge_small_packs
from lattice.store.config import CONFIG_FILE
from lattice.store.location import STORE_NAME
from lattice.sync.transport.interface import STATE_REF, Entries, Fetched
from lattice.sync.transport.packed import PackedSource
from lattice.system.files import OPEN_FILES_BLOCK, TEMPORARY_PREFIX, ensure_directory, sync_directory

_GUARDING_HOOKS = ("pre-receive", "update")
_USUAL_EXTENSIONS = {b"objectformat": b"sha1", b"refstorage": b"files"}
_SHARED_MODES = dict.fromkeys((b"1", b"true", b"yes", b"on", b"group"), 0o660) | dict.fromkeys(
    (b"2", b"all", b"world", b"everybody"), 0o664
)
_ABANDONED_SECONDS = 3600
_LOCK_WAIT_SECONDS = 5.0 if OPEN_FILES_BLOCK else 1.0
_REF_IS_BUSY = (FileLocked, PermissionError) if OPEN_FILES_BLOCK else (FileLocked,)
"""Windows also refuses to replace a ref while another machine reads it."""
_LARGE_PACK_BYTES = 8 * 1024 * 1024


def open_folder(path: Path) -> "FolderTransport":
    """Returns a transport to the store or git repository at `path`, trying the folders that git would."""
    for folder in (path / STORE_NAME, path, path / ".git", Path(f"{path}.git")):
        if (folder / "HEAD").is_file() and (folder / "objects").is_dir():
            return FolderTransport(folder)
    hint = f"Check the path and that its disk is mounted, or make one with `git init --bare {path}`."
    if path.exists():
        raise Declined(f"{path} is not a git repository.", hint)
    raise RemoteUnreachable(f"{path} does not exist.", hint)


class FolderTransport:
    """A repository on this machine or on a mounted disk."""

    def __init__(self, path: Path) -> None:
        self.is_store = (path / CONFIG_FILE).is_file()
        self._path = path
        self._config = ConfigFile()
        with suppress(FileNotFoundError, ValueError):
            self._config = ConfigFile.from_path(path / "config")
        self._check_extensions()
        self._objects = Objects(path / "objects")

    def refs(self) -> dict[str, ObjectId]:
        if self.is_store:
            return Refs(self._path).own()
        try:
            state = Refs(self._path).get(STATE_REF)
            listed = DiskRefsContainer(self._path).as_dict()
        except (StoreDamaged, PackedRefsException) as error:
            raise Declined(
                f"The remote's {STATE_REF} or its packed-refs is damaged.",
                "Delete that file there, and push again.",
            ) from error
        refs: dict[str, ObjectId] = {os.fsdecode(ref): name for ref, name in listed.items() if ref != b"HEAD"}
        return refs | ({STATE_REF: state} if state else {})

    def fetch(self, refs: Mapping[str, ObjectId], haves: Sequence[ObjectId], shared: Entries) -> Fetched:
        return Fetched(refs, PackedSource(self._objects))

    def push(self, ref: str, move: RefMove, entries: Entries, shared: Entries) -> None:
        self._check_hooks()
        with self._writing():
            with self._objects.writing() as pack:
                for name, entry in entries.items():
                    if name not in self._objects:
                        pack.append(name, entry)
                pack.finish()
            ensure_directory((self._path / ref).parent)
            self._share()
            self._move_ref(ref, move)
            with suppress(OSError):
                self._tidy()

    def delete(self, refs: Collection[str]) -> None:
        with self._writing():
            for ref in refs:
                with suppress(*_REF_IS_BUSY):  # Another machine is deleting it too.
                    DiskRefsContainer(self._path).remove_if_equals(Ref(ref.encode()), None)

    def close(self) -> None:
        self._objects.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
            self._share()
        except OSError as error:
            raise Declined(
                f"{self._path} could not be written: {error.strerror or error}.",
                "Put that right, and push again.",
            ) from error

    def _check_extensions(self) -> None:
        """Refuses a repository with SHA-256 ids or a reftable."""
        for key, value in self._config.items((b"extensions",)):
            if _USUAL_EXTENSIONS.get(key.lower(), value) != value:
                raise Declined(
                    f"{self._path} has git's {key.decode()} set to {value.decode(errors='replace')}.",
                    "lattice needs SHA-1 ids and refs in files: make the repository with "
                    "`git init --bare --object-format=sha1`.",
                )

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

    def _move_ref(self, ref: str, move: RefMove) -> None:
        """Moves a ref under git's own lock, since a real git may be serving the same folder."""
        path = self._path / ref
        _remove_if_abandoned(self._path / f"{ref}.lock")
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while (moved := self._try_move_ref(ref, move)) is None:
            if time.monotonic() > deadline:
                raise Declined(
                    f"The remote is locked by {path}.lock.",
                    "Push again. If nothing else is writing there, delete that file first.",
                )
            time.sleep(0.02)
        if not moved:
            raise Declined(f"The remote's {ref} has moved.", "Push again.")
        sync_directory(path.parent)

    def _try_move_ref(self, ref: str, move: RefMove) -> bool | None:
        """Returns whether the ref moved, or None if it is locked."""
        old, new = (ObjectID(name or ZERO_SHA) for name in move)
        with suppress(*_REF_IS_BUSY):
            return DiskRefsContainer(self._path).set_if_equals(Ref(ref.encode()), old, new)
        return None

    def _share(self) -> None:
        """Opens what lattice wrote to the other users of a repository made with `git init --shared`."""
        mode = 0
        with suppress(KeyError, ValueError):
            setting = self._config.get((b"core",), b"sharedRepository").lower()
            mode = _SHARED_MODES.get(setting) or int(setting, 8)
        if not mode:
            return
        refs = self._path / "refs/lattice"
        for path in (
            *self._objects.pack_folder.iterdir(),
            refs,
            *refs.rglob("*"),
            self._path / "packed-refs",
        ):
            with suppress(OSError):  # It is gone, or another user's.
                # A folder can be entered by whoever may read it, and hands its group on.
                folder_bits = (mode & 0o444) >> 2 | stat.S_ISGID if path.is_dir() else 0
                path.chmod(path.stat().st_mode | mode | folder_bits)

    def _tidy(self) -> None:
        """Deletes what killed pushes left, and merges small packs unless others use the repository.

        No git ever runs in a repository that only lattice writes to, so nothing else would.
        """
        folder = self._objects.pack_folder
        for leftover in folder.glob(TEMPORARY_PREFIX + "[0-9a-f]" * 16 + "*"):
            _remove_if_abandoned(leftover)
        is_shared = (self._path / "objects/info/alternates").exists() or any(folder.glob("*.keep"))
        if not is_shared and self.refs().keys() == {STATE_REF}:
            merge_small_packs(self._objects, below=_LARGE_PACK_BYTES)


def _remove_if_abandoned(path: Path) -> None:
    """Deletes a file that is so old that only a killed push can have left it."""
    with suppress(FileNotFoundError):
        if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
            path.unlink()
