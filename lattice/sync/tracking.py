"""Remembers each remote as it was at the last push or pull.

It is kept in a plain file, since a remote-tracking ref would keep removed history reachable.
"""

from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, unquote

from msgspec import Meta, Struct, structs

from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.history.ancestry import commits_since
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, read_commit, walk
from lattice.sync.replaced import SnapshotOutline, outline
from lattice.sync.state import Tips, local_tips, store_format
from lattice.sync.transport.addresses import without_credentials
from lattice.system import clock
from lattice.system.files import ensure_directory, read_if_present, write_atomically
from objects_format import codec
from objects_format.errors import FormatError
from objects_format.layout import FIRST_FORMAT

HexId = Annotated[str, Meta(pattern="^[0-9a-f]{40}$")]


class Tracking(Struct, frozen=True, kw_only=True):
    """The remote as it was when this store last merged it or pushed to it.

    `snapshot` is the snapshot id of `head`, which survives a rewrite of history. `landmarks` are the large
    trees of `head`: those that survive a rewrite spare the next push from sending everything again.
    `key` is the path of an encrypted remote's key.
    """

    url: str
    time: int
    state: HexId | None = None
    head: HexId | None = None
    removals: HexId | None = None
    tags: HexId | None = None
    snapshot: str | None = None
    snapshot_time: int = -1
    landmarks: list[HexId] = []
    outline: SnapshotOutline | None = None
    format: int = FIRST_FORMAT
    key: str | None = None

    @property
    def tips(self) -> Tips:
        return Tips(
            head=_object_id(self.head), removals=_object_id(self.removals), tags=_object_id(self.tags)
        )

    def is_at(self, state: ObjectId | None) -> bool:
        """Returns whether the remote's state commit is still the remembered one."""
        return state is not None and self.state == state.decode()


class RemoteState(Struct, frozen=True, kw_only=True):
    """What this store has not yet pushed to one remote.

    `ahead` counts the snapshots that the remote lacked at `last_sync`, which is None before the first sync.
    """

    name: str
    url: str
    ahead: int
    tags_unpushed: bool
    removals_unpushed: bool
    last_sync: str | None


def remote_states(repository: Repository, ours: Tips) -> list[RemoteState]:
    """Returns how far `ours`, this store's tips, are ahead of each remote. No remote is asked."""
    remotes = sorted(repository.settings().remotes.items())
    return [_state(repository, name, url, ours) for name, url in remotes]


def _state(repository: Repository, name: str, url: str, ours: Tips) -> RemoteState:
    known = recall(repository, name, url)
    theirs = known.tips if known else Tips()
    return RemoteState(
        name=name,
        url=without_credentials(url),
        ahead=len(unpushed(repository.objects, ours.head, known)),
        tags_unpushed=ours.tags != theirs.tags,
        removals_unpushed=ours.removals != theirs.removals,
        last_sync=clock.iso(known.time) if known else None,
    )


def unpushed(objects: Objects, head: ObjectId | None, known: Tracking | None) -> list[Commit]:
    """Returns the snapshots that the remote lacks.

    If `gc` has dropped the remote's newest snapshot from this store, they are chosen by their time.
    """
    base = known.snapshot if known else None
    commits = commits_since(objects, head, lambda commit: commit.snapshot.id == base)
    if known and _is_all_history(commits):
        return [commit for commit in commits if commit.snapshot.time >= known.snapshot_time]
    return commits


def _is_all_history(commits: list[Commit]) -> bool:
    """Returns whether the commits include all their own parents."""
    names = {commit.name for commit in commits}
    return all(names.issuperset(commit.snapshot.parents) for commit in commits)


def describe(objects: Objects, url: str, state: ObjectId | None, tips: Tips) -> Tracking:
    """Returns the record of a remote that now holds `tips`, which must be among `objects`."""
    snapshot = read_commit(objects, tips.head).snapshot if tips.head else None
    return Tracking(
        url=url,
        time=clock.now(),
        state=_text(state),
        head=_text(tips.head),
        removals=_text(tips.removals),
        tags=_text(tips.tags),
        snapshot=snapshot.id if snapshot else None,
        snapshot_time=snapshot.time if snapshot else -1,
        landmarks=[name.decode() for name in landmarks(objects, tips.head)],
        outline=outline(objects, tips.head) if tips.head else None,
        format=store_format(objects, tips),
    )


def landmarks(objects: Objects, head: ObjectId | None) -> list[ObjectId]:
    """Returns the few dozen trees two levels down a snapshot, which hold nearly all of it."""
    if head is None:
        return []
    top_folders = _subtrees(objects, [read_commit(objects, head).snapshot.tree])
    return _subtrees(objects, top_folders)


def _subtrees(objects: Objects, trees: list[ObjectId]) -> list[ObjectId]:
    return [child for tree in trees for entry, child in objects.tree(tree).items() if entry.endswith("/")]


def _object_id(text: str | None) -> ObjectId | None:
    return text.encode() if text else None


def _text(name: ObjectId | None) -> str | None:
    return name.decode() if name else None


def recall(repository: Repository, name: str, url: str) -> Tracking | None:
    """Returns the record of a remote, or None if it is missing, damaged or about another URL."""
    with suppress(FormatError):
        known = codec.decode(read_if_present(_path(repository, name)) or b"", Tracking)
        return known if known.url == url else None
    return None


def remembered_settings(repository: Repository) -> dict[str, str]:
    """Returns the URL and the key of each remote that was synced with, for when the settings are lost."""
    settings = {}
    for path in (repository.path / "remotes").glob("*.json"):
        with suppress(FormatError):
            name, known = unquote(path.stem), codec.decode(path.read_bytes(), Tracking)
            settings[f"remotes.{name}"] = known.url
            if known.key:
                settings[f"keys.{name}"] = known.key
    return settings


def last_merged(repository: Repository, name: str, url: str) -> Tracking | None:
    """Returns the record of a remote, provided that this store still has what it merged.

    The store's refs may since have been lost, or wound back with plain git. Trusting the record then would
    let a pull find nothing to do, and a push delete from the remote what is missing here.
    """
    known = recall(repository, name, url)
    ours = local_tips(repository)
    if known is None:
        return None
    if (known.removals and not ours.removals) or (known.tags and not ours.tags):
        return None
    if known.snapshot and not _has_or_expired(repository, ours.head, known.snapshot):
        return None
    return known


def _has_or_expired(repository: Repository, head: ObjectId | None, snapshot_id: str) -> bool:
    """Returns whether the snapshot is in history, or was dropped on purpose by `gc`."""
    return (
        any(commit.snapshot.id == snapshot_id for commit in walk(repository.objects, head))
        or snapshot_id in repository.removals("expired_snapshots").expired_snapshots
    )


def remember(repository: Repository, name: str, known: Tracking) -> None:
    """Saves the record of a remote."""
    known = structs.replace(known, key=repository.settings().keys.get(name))
    ensure_directory(_path(repository, name).parent)
    write_atomically(_path(repository, name), codec.encode(known))


def forget(repository: Repository, name: str) -> None:
    """Deletes the record of a remote, so that the next push has to pull first."""
    _path(repository, name).unlink(missing_ok=True)


def seen_file(repository: Repository, name: str) -> Path:
    """Returns where the newest manifest of an encrypted remote is kept. `forget` leaves it."""
    return _path(repository, name).with_suffix(".seen")


def _path(repository: Repository, name: str) -> Path:
    return repository.path / "remotes" / f"{quote(name, safe='')}.json"
