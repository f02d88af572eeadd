"""The expiries that a merge does not apply, because one of the two machines still keeps the thing."""

from lattice.removal.entries import ListedObservations
from lattice.removal.expiry import expire_artifacts
from lattice.removal.publishing import RefState
from lattice.removal.thinning import kept_snapshots
from lattice.store.contents import Contents
from lattice.store.repository import Repository
from lattice.store.snapshots import walk
from lattice.system import clock
from objects_format.ledgers import Removals


def spared(repository: Repository, ours: RefState, theirs: RefState, trees: list[Contents]) -> Removals:
    """Entries for what our own settings keep, and for what they hold although their list names it.

    Some machine keeps the latter. Dropping it here would have the two rewrite each other for ever.
    """
    listed = ours.removals.union(theirs.removals)
    snapshots = _snapshots(repository, ours, theirs) if listed.expired_snapshots else set()
    observations = _observations(repository, theirs, *trees) if listed.expired_observations else set()
    return Removals(
        expired_snapshots=listed.expired_snapshots & snapshots,
        expired_observations=frozenset(e for e in listed.expired_observations if e.id in observations),
    )


def _snapshots(repository: Repository, ours: RefState, theirs: RefState) -> set[str]:
    """Our keep rules count the snapshots of both sides, as they will once those are merged."""
    objects = repository.objects
    both = {commit.snapshot.id: commit.snapshot for commit in walk(objects, theirs.head, ours.head)}
    kept = kept_snapshots(list(both.values()), repository.settings().retention, clock.now())
    here = {commit.snapshot.id for commit in walk(objects, ours.head)}
    there = {commit.snapshot.id for commit in walk(objects, theirs.head)}
    return (here & kept) | (there & theirs.removals.expired_snapshots)


def _observations(
    repository: Repository, theirs: RefState, our_tree: Contents, their_tree: Contents
) -> set[str]:
    policy = repository.settings().retention
    artifacts = expire_artifacts(our_tree.all_observations(), policy, clock.now(), protects=lambda _: False)
    here = {observation.id for artifact in artifacts for observation in artifact.kept}
    listed_there = ListedObservations(theirs.removals.expired_observations)
    return here | {
        observation.id for observation in their_tree.all_observations() if observation in listed_there
    }
