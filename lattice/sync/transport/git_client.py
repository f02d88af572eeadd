"""Remotes over SSH and HTTP, through the user's own git.

Git never runs in the store or in the project's checkout. Each transfer gets an empty repository of its own,
which borrows the store's objects, and what git fetches stays there until it has been checked.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from lattice.errors import Declined, StoreDamaged
from lattice.git.objects import Objects
from lattice.git.pack_writer import PackWriter
from lattice.git.refs import ObjectId, RefMove, Refs
from lattice.sync.transport.addresses import ServerAddress
from lattice.sync.transport.failures import SHA1_HINT, TransferFailed, reporting_remote_damage
from lattice.sync.transport.git_program import run_git
from lattice.sync.transport.git_settings import GitSettings, create_repository
from lattice.sync.transport.interface import MAX_OBJECT_BYTES, Entries, Fetched
from lattice.sync.transport.packed import PackedSource
from lattice.system.files import remove_folder, temporary_name
from lattice.system.progress import Progress

_ALTERNATES = "objects/info/alternates"
_REFS_PER_COMMAND = 200  # Windows limits the length of a command line.


class GitTransport:
    """A repository on a server. `local` holds the objects that git may borrow, and name to the server."""

    def __init__(
        self,
        url: str,
        server: ServerAddress,
        settings: GitSettings,
        folder: Path,
        local: Objects | None,
        progress: Progress,
    ) -> None:
        self.is_store = server.is_store
        self._url = url
        self._server = server
        self._settings = settings
        self._folder = folder
        self._local = local
        self._progress = progress
        self._fetched = ExitStack()

    def refs(self) -> dict[str, ObjectId]:
        # In version 0 a server lists its refs unasked, which saves a round trip.
        command = ("-c", "protocol.version=0", "ls-remote", "--refs", self._url)
        listing = self._git(self._scratch({}, None), *command)
        refs = {ref: name.encode() for name, _, ref in (row.partition("\t") for row in listing.splitlines())}
        if any(len(name) != 40 for name in refs.values()):
            raise Declined("The remote has SHA-256 ids.", SHA1_HINT)
        return refs

    def fetch(self, refs: Mapping[str, ObjectId], haves: Sequence[ObjectId], shared: Entries) -> Fetched:
        # With no haves everything is wanted, even what the store holds a damaged copy of.
        scratch = self._scratch(shared, self._local if haves else None)
        known = set((scratch / "objects/pack").glob("*.pack"))
        (scratch / "packed-refs").write_bytes(
            b"".join(b"%s refs/have/%d\n" % (name, number) for number, name in enumerate(haves))
        )
        self._git(scratch, "fetch", "--progress", "--no-tags", self._url, *(f"+{ref}:{ref}" for ref in refs))
        (scratch / _ALTERNATES).unlink(missing_ok=True)
        with reporting_remote_damage():
            self._check_sizes(scratch)
        objects = self._fetched.enter_context(closing(Objects(scratch / "objects")))
        received = sum(pack.size for pack in objects.packs if pack.path not in known)
        arrived = {ref: name for ref in refs if (name := Refs(scratch).get(ref))}
        return Fetched(arrived, PackedSource(objects, received=received))

    def _check_sizes(self, scratch: Path) -> None:
        sizes = self._git(scratch, "cat-file", "--batch-all-objects", "--batch-check=%(objectsize)")
        if (largest := max(map(int, sizes.split()), default=0)) > MAX_OBJECT_BYTES:
            raise StoreDamaged(f"An object claims to hold {largest:,} bytes.")

    def push(self, ref: str, move: RefMove, entries: Entries, shared: Entries) -> None:
        scratch = self._scratch({**shared, **entries}, self._local)
        # In a repository with this file, git leaves out all that the remote's refs hold. Without it, git
        # looks only at the parents of the commits that it sends.
        (scratch / "shallow").touch()
        old, new = ((name or b"").decode() for name in move)
        self._git(scratch, "push", "--progress", f"--force-with-lease={ref}:{old}", self._url, f"{new}:{ref}")
        remove_folder(scratch)

    def delete(self, refs: Collection[str]) -> None:
        deletions = [f":{ref}" for ref in refs]
        for start in range(0, len(deletions), _REFS_PER_COMMAND):
            self._git(self._scratch({}, None), "push", self._url, *deletions[start:][:_REFS_PER_COMMAND])

    def close(self) -> None:
        self._fetched.close()

    def _scratch(self, entries: Entries, borrowed: Objects | None) -> Path:
        """Makes a repository that has `entries` and the `borrowed` objects."""
        scratch = create_repository(temporary_name(self._folder))
        if borrowed:
            path = os.path.relpath(borrowed.folder, scratch / "objects").replace(os.sep, "/")
            (scratch / _ALTERNATES).write_bytes(os.fsencode(path) + b"\n")
        pack = PackWriter(scratch / "objects/pack")
        for name, entry in entries.items():
            if not (borrowed and name in borrowed):
                pack.append(name, entry)
        pack.finish()
        return scratch

    def _git(self, scratch: Path, *arguments: str) -> str:
        try:
            return run_git(arguments, scratch, self._settings, self._progress)
        except TransferFailed as failure:
            raise failure.explained(self._server) from None
