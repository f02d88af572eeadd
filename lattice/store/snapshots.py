"""Snapshots: commits whose trailers give an id that survives rewriting, and the BLAKE3 root."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count

from msgspec import Struct

from lattice.errors import StoreDamaged
from lattice.git.entries import COMMIT
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.store.contents import Contents
from objects_format.commits import Snapshot, decode_snapshot, encode_snapshot
from objects_format.errors import FormatError
from objects_format.ids import snapshot_id


class Commit(Struct, frozen=True):
    """A snapshot as this store holds it. `name` changes when history is rewritten; `snapshot.id` never."""

    name: ObjectId
    snapshot: Snapshot


def read_commit(objects: Objects, name: ObjectId) -> Commit:
    """Reads the snapshot in the git commit `name`. Raises `StoreDamaged` if it is another kind of commit."""
    try:
        return Commit(name, decode_snapshot(objects.read_as(COMMIT, name)))
    except FormatError as error:
        raise StoreDamaged(f"The commit {name.decode()} is not a lattice snapshot: {error}.") from error


def write_commit(objects: Objects, snapshot: Snapshot) -> Commit:
    """Writes a snapshot as a git commit, keeping the id that it has."""
    return Commit(objects.write(COMMIT, encode_snapshot(snapshot)), snapshot)


def new_commit(
    contents: Contents, parents: list[Commit], message: str, *, time: int, host: str, automatic: bool = False
) -> Commit:
    """Writes a new snapshot of `contents`. Git keeps whole seconds, so `time` loses the rest."""
    assert contents.root is not None
    time = max(0, time - time % 1000)
    root = contents.root_digest()
    snapshot = Snapshot(
        id=snapshot_id(root, time, host, [parent.snapshot.id for parent in parents]),
        root=root,
        tree=contents.root,
        parents=tuple(parent.name for parent in parents),
        time=time,
        host=host,
        message=message,
        automatic=automatic,
    )
    return write_commit(contents.objects, snapshot)


def walk(objects: Objects, *tips: ObjectId | None) -> Iterator[Commit]:
    """Yields the history behind `tips`, newest first, reading no further than the caller does."""
    queue: list[tuple[int, int, Commit]] = []
    queued: set[ObjectId] = set()
    order = count()  # Breaks ties between snapshots of the same second.

    def enqueue(names: Iterable[ObjectId | None]) -> None:
        for name in names:
            if name and name not in queued:
                queued.add(name)
                commit = read_commit(objects, name)
                heapq.heappush(queue, (-commit.snapshot.time, next(order), commit))

    enqueue(tips)
    while queue:
        _, _, commit = heapq.heappop(queue)
        yield commit
        enqueue(commit.snapshot.parents)
