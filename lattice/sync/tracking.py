"""What this store knows of each remote. It is a plain file: a ref would keep removed history reachable."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, unquote

from msgspec import Meta, Struct

from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.history.ancestry import commits_since
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, read_commit, walk
from lattice.sync.state import Tips, local_tips
from lattice.sync.transport.addresses import without_credentials
from lattice.system import clock
from lattice.system.files import ensure_directory, read_if_present, write_atomically
from objects_format import codec
from objects_format.errors import FormatError

_Name = Annotated[str, Meta(pattern="^[0-9a-f]{40}$")]


class Tracking(Struct, frozen=True, kw_only=True):
    """The remote as it was when this store last merged or pushed it.

    `snapshot` names its `head` across a rewrite. Those of its `landmarks` that survive one here
    spare the next push from sending everything again.
    """

    url: str
    time: int
    state: _Name | None = None
    head: _Name | None = None
    removals: _Name | None = None
    tags: _Name | None = None
    snapshot: str | None = None
    snapshot_time: int = -1
    landmarks: list[_Name] = []

    @property
    def tips(self) -> Tips:
        return Tips(*(name.encode() if name else None for name in (self.head, self.removals, self.tags)))

    def is_at(self, state: ObjectId | None) -> bool:
        return state is not None and self.state == state.decode()


class RemoteState(Struct, frozen=True, kw_only=True):
    """`ahead` counts the snapshots that the remote lacked at `last_sync`, which is None before the first."""

    name: str
    url: str
    ahead: int
    tags_unpushed: bool
    removals_unpushed: bool
    last_sync: str | None


def remote_states(repository: Repository) -> list[RemoteState]:
    """Where this store stands against each remote, without asking any of them."""
    return [_state(repository, name, url) for name, url in sorted(repository.settings().remotes.items())]


def _state(repository: Repository, name: str, url: str) -> RemoteState:
    known, ours = recall(repository, name, url), local_tips(repository)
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
    """The snapshots that the remote lacks. If `gc` has dropped its newest, time has to tell."""
    base = known.snapshot if known else None
    commits = commits_since(objects, head, lambda commit: commit.snapshot.id == base)
    if known and _is_all_history(commits):
        return [commit for commit in commits if commit.snapshot.time >= known.snapshot_time]
    return commits


def _is_all_history(commits: list[Commit]) -> bool:
    names = {commit.name for commit in commits}
    return all(names.issuperset(commit.snapshot.parents) for commit in commits)


def describe(objects: Objects, url: str, state: ObjectId | None, tips: Tips) -> Tracking:
    """A remote that holds `tips`, which must be among `objects`."""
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
    )


def landmarks(objects: Objects, head: ObjectId | None) -> list[ObjectId]:
    """The few dozen trees two levels down a snapshot, which between them hold nearly all of it."""
    return _subtrees(objects, _subtrees(objects, [read_commit(objects, head).snapshot.tree] if head else []))


def _subtrees(objects: Objects, trees: list[ObjectId]) -> list[ObjectId]:
    return [child for tree in trees for entry, child in objects.tree(tree).items() if entry.endswith("/")]


def _text(name: ObjectId | None) -> str | None:
    return name.decode() if name else None


def recall(repository: Repository, name: str, url: str) -> Tracking | None:
    """A damaged file costs one pull, and one written for another URL says nothing about this one."""
    with suppress(FormatError):
        known = codec.decode(read_if_present(_path(repository, name)) or b"", Tracking)
        return known if known.url == url else None
    return None


def remembered_urls(repository: Repository) -> dict[str, str]:
    """The remotes that this store has synced with, for when its settings are lost."""
    urls = {}
    for path in (repository.path / "remotes").glob("*.json"):
        with suppress(FormatError):
            urls[unquote(path.stem)] = codec.decode(path.read_bytes(), Tracking).url
    return urls


def last_merged(repository: Repository, name: str, url: str) -> Tracking | None:
    """As `recall`, provided that the store still has what it merged.

    Its refs may since have been lost, or wound back with plain git. Trusting the file then would let
    a pull find nothing to do, and a push take the same things from the remote.
    """
    known, ours = recall(repository, name, url), local_tips(repository)
    if known is None or (known.removals and not ours.removals) or (known.tags and not ours.tags):
        return None
    return known if known.snapshot is None or _accounts_for(repository, ours.head, known.snapshot) else None


def _accounts_for(repository: Repository, head: ObjectId | None, snapshot_id: str) -> bool:
    return (
        any(commit.snapshot.id == snapshot_id for commit in walk(repository.objects, head))
        or snapshot_id in repository.removals("expired_snapshots").expired_snapshots
    )


def remember(repository: Repository, name: str, known: Tracking) -> None:
    ensure_directory(_path(repository, name).parent)
    write_atomically(_path(repository, name), codec.encode(known))


def forget(repository: Repository, name: str) -> None:
    _path(repository, name).unlink(missing_ok=True)


def _path(repository: Repository, name: str) -> Path:
    return repository.path / "remotes" / f"{quote(name, safe='')}.json"
