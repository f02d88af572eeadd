"""What to tell a server that this store has, so that it sends only the rest."""

from itertools import islice

from lattice.git.refs import MAIN, ObjectId
from lattice.store.repository import Repository
from lattice.store.snapshots import walk
from lattice.sync.state import local_tips, store_refs
from lattice.sync.tracking import Tracking, landmarks

_RECENT_COMMITS = 32
_OLDER_COMMITS = 200


def haves(repository: Repository, known: Tracking | None) -> list[ObjectId]:
    """Trees go first, since the list is cut short once the server has found a common commit."""
    return list(dict.fromkeys([*_trees(repository, known), *_commits(repository, known)]))


def _trees(repository: Repository, known: Tracking | None) -> list[ObjectId]:
    """Given commits alone, git compares trees path by path, and so sends a grown log whole.

    Trees also outlast most rewrites, and are all that a store and a remote share of the ledgers.
    """
    objects, tips = repository.objects, local_tips(repository)
    theirs = [*known.tips.ledgers(), *map(str.encode, known.landmarks)] if known else []
    trees = [*tips.ledgers(), *landmarks(objects, tips.head), *theirs]
    return [tree for tree in trees if tree in objects]


def _commits(repository: Repository, known: Tracking | None) -> list[ObjectId]:
    """The remote's last known head and our newest; without the first, a sample of all history."""
    history = (commit.name for commit in walk(repository.objects, repository.refs.get(MAIN)))
    recent, theirs = list(islice(history, _RECENT_COMMITS)), known.tips.head if known else None
    if theirs and theirs in repository.objects:
        return [theirs, *recent]
    older = list(history)
    return recent + older[:: 1 + len(older) // _OLDER_COMMITS]


def settled(repository: Repository, known: Tracking | None) -> set[ObjectId]:
    """A ref at one of these commits has nothing to give."""
    state = [known.state.encode()] if known and known.state else []
    return {*store_refs(repository.refs).values(), *state}
