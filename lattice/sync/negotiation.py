"""What to tell a server that this store has, so that it sends only the rest."""

from itertools import islice

from lattice.git.refs import MAIN, ObjectId
from lattice.store.repository import Repository
from lattice.store.snapshots import walk
from lattice.sync.state import local_tips
from lattice.sync.tracking import Tracking, landmarks

_RECENT_COMMITS = 32
_OLDER_COMMITS = 200


def haves(repository: Repository, known: Tracking | None) -> list[ObjectId]:
    """Returns the objects to announce as already here, which git's protocol calls "haves".

    Trees go first, since the list is cut short once the server has found a common commit.
    """
    return list(dict.fromkeys([*_trees(repository, known), *_commits(repository, known)]))


def _trees(repository: Repository, known: Tracking | None) -> list[ObjectId]:
    """Returns the large trees that this store has and the remote may have too.

    Given only commits, git compares trees path by path, and so sends a grown log whole. Trees also outlast
    most rewrites. And of the removal list and the tags, a remote has the trees but not the commits.
    """
    objects = repository.objects
    tips = local_tips(repository)
    theirs = [*known.tips.set_trees(), *map(str.encode, known.landmarks)] if known else []
    trees = [*tips.set_trees(), *landmarks(objects, tips.head), *theirs]
    return [tree for tree in trees if tree in objects]


def _commits(repository: Repository, known: Tracking | None) -> list[ObjectId]:
    """Returns our newest commits, with the remote's last known head or else a sample of history."""
    history = (commit.name for commit in walk(repository.objects, repository.refs.get(MAIN)))
    recent = list(islice(history, _RECENT_COMMITS))
    theirs = known.tips.head if known else None
    if theirs and theirs in repository.objects:
        return [theirs, *recent]
    older = list(history)
    step = 1 + len(older) // _OLDER_COMMITS
    return recent + older[::step]


def merged_tips(repository: Repository, known: Tracking | None) -> set[ObjectId]:
    """Returns commits that this store has merged. A remote ref at one of them need not be fetched."""
    state = [known.state.encode()] if known and known.state else []
    return {*repository.refs.own().values(), *state}
