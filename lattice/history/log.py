"""`log`: snapshots, newest first."""

import sys
from collections import Counter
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
    """A snapshot as `log` lists it.

    `id` survives the rewriting of history; `commit`, which is git's id, does not. `root` is the BLAKE3
    root.
    """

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
    """Returns up to `limit` snapshots. Given a conversation's id, only those that changed it."""
    repository.contents(repository.head())  # Refuses a store that is too new.
    commits: Iterator[Commit] = walk(repository.objects, repository.refs.get(MAIN))
    if conversation:
        commits = (commit for commit in commits if _changes_conversation(repository, commit, conversation))
    if limit is not None:
        commits = islice(commits, min(limit, sys.maxsize))
    tags = _tags_by_snapshot(repository)
    return [_info(repository, commit, tags, stat) for commit in commits]


def describe(repository: Repository, commit: Commit, *, stat: bool = False) -> SnapshotInfo:
    """Returns one snapshot as `log` would list it."""
    return _info(repository, commit, _tags_by_snapshot(repository), stat)


def _tags_by_snapshot(repository: Repository) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, tag in sorted(repository.tags().live().items()):
        names.setdefault(tag.snapshot, []).append(name)
    return names


def _parent_contents(repository: Repository, commit: Commit) -> list[Contents]:
    """Returns the contents of each parent. The first snapshot counts as having one empty parent."""
    parents = [read_commit(repository.objects, name) for name in commit.snapshot.parents]
    return [repository.contents(parent) for parent in parents] or [repository.contents(None)]


def _changes_conversation(repository: Repository, commit: Commit, conversation: str) -> bool:
    """Returns whether the conversation differs from that in every parent, as in `git log PATH`."""
    tree = repository.contents(commit).conversations.get(conversation)
    return all(
        parent.conversations.get(conversation) != tree for parent in _parent_contents(repository, commit)
    )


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
        stat=_stat(_parent_contents(repository, commit)[0], repository.contents(commit)) if stat else None,
    )


def _stat(old: Contents, new: Contents) -> SnapshotStat:
    conversations = _count_changes(old.conversations, new.conversations)
    artifacts = _count_changes(old.artifacts, new.artifacts)
    return SnapshotStat(
        conversations_added=conversations["added"],
        conversations_changed=conversations["changed"],
        conversations_removed=conversations["removed"],
        artifacts_added=artifacts["added"],
        artifacts_removed=artifacts["removed"],
    )


def _count_changes(old: FanoutTree, new: FanoutTree) -> Counter[str]:
    counts: Counter[str] = Counter()
    for _, before, after in new.changes_since(old):
        if before is None:
            counts["added"] += 1
        elif after is None:
            counts["removed"] += 1
        else:
            counts["changed"] += 1
    return counts
