"""`log`: snapshots, newest first."""

import sys
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from lattice.git.refs import MAIN
from lattice.store.contents import Contents
from lattice.store.fanout import FanoutTree
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, read_commit, walk
from lattice.system import clock


class SnapshotStat(Struct, frozen=True):
    """What a snapshot changed, against its first parent."""

    conversations_added: int
    conversations_changed: int
    conversations_removed: int
    artifacts_added: int
    artifacts_removed: int


class SnapshotInfo(Struct, frozen=True, kw_only=True):
    """`id` survives the rewriting of history; `commit`, git's id, does not. `root` is the BLAKE3 root."""

    id: str
    commit: str
    time: str
    host: str
    message: str
    tags: list[str]
    root: str
    automatic: bool
    merge: bool
    stat: SnapshotStat | None


def log(
    repository: Repository, limit: int | None, conversation: str | None, *, stat: bool
) -> list[SnapshotInfo]:
    repository.contents(repository.head())  # Refuses a store that is too new.
    commits: Iterator[Commit] = walk(repository.objects, repository.refs.get(MAIN))
    if conversation:
        commits = (commit for commit in commits if _changes(repository, commit, conversation))
    if limit is not None:
        commits = islice(commits, min(limit, sys.maxsize))
    tags = _tags_by_snapshot(repository)
    return [_info(repository, commit, tags, stat) for commit in commits]


def describe(repository: Repository, commit: Commit, *, stat: bool = False) -> SnapshotInfo:
    return _info(repository, commit, _tags_by_snapshot(repository), stat)


def _tags_by_snapshot(repository: Repository) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, tag in sorted(repository.tags().live().items()):
        names.setdefault(tag.snapshot, []).append(name)
    return names


def _parents(repository: Repository, commit: Commit) -> list[Contents]:
    parents = [read_commit(repository.objects, name) for name in commit.snapshot.parents]
    return [repository.contents(parent) for parent in parents] or [repository.contents(None)]


def _changes(repository: Repository, commit: Commit, conversation: str) -> bool:
    """As in git, a merge counts only if it differs from every parent."""
    tree = repository.contents(commit).conversations.get(conversation)
    return all(parent.conversations.get(conversation) != tree for parent in _parents(repository, commit))


def _info(repository: Repository, commit: Commit, tags: dict[str, list[str]], stat: bool) -> SnapshotInfo:
    snapshot = commit.snapshot
    return SnapshotInfo(
        id=snapshot.id,
        commit=commit.name.decode(),
        time=clock.iso(snapshot.time),
        host=snapshot.host,
        message=snapshot.message,
        tags=tags.get(snapshot.id, []),
        root=snapshot.root,
        automatic=snapshot.automatic,
        merge=len(snapshot.parents) > 1,
        stat=_stat(_parents(repository, commit)[0], repository.contents(commit)) if stat else None,
    )


def _stat(old: Contents, new: Contents) -> SnapshotStat:
    added, _, removed = _counts(old.artifacts, new.artifacts)
    return SnapshotStat(*_counts(old.conversations, new.conversations), added, removed)


def _counts(old: FanoutTree, new: FanoutTree) -> tuple[int, int, int]:
    changes = [(bool(before), bool(after)) for _, before, after in new.changes_since(old)]
    return changes.count((False, True)), changes.count((True, True)), changes.count((True, False))
