"""`pull`: fetches what this store lacks, checks it, and merges it."""

from msgspec import Struct, structs

from lattice.commit.transaction import commit_pending
from lattice.errors import Declined
from lattice.git.pack_mending import index_again, unindexed_packs
from lattice.removal.reconcile import Reconciled, reconcile
from lattice.removal.sweep import sweep
from lattice.removal.unreachable import recover_unreachable
from lattice.store.repository import Repository
from lattice.sync import tracking
from lattice.sync.damage import DamageScan
from lattice.sync.negotiation import haves, merged_tips
from lattice.sync.receiving import Receiver
from lattice.sync.remote.connection import connect
from lattice.sync.remote.interface import FetchResult, Remote
from lattice.sync.remotes import remote_url
from lattice.sync.restoring import restore, restore_refs
from lattice.sync.state import Tips, remote_tips
from lattice.sync.tracking import Tracking
from lattice.sync.transport.addresses import without_credentials
from lattice.sync.transport.failures import reporting_remote_damage
from lattice.sync.transport.interface import STATE_REF
from lattice.system import clock


class PullReport(Struct, frozen=True, kw_only=True):
    """What a pull did.

    `snapshot` is this store's newest now, and `merged` says whether the pull had to make it. `expired` and
    `erased` count what removals made elsewhere took from this store. `repaired` says that the store was
    found damaged, and `restored` how many objects had to come from the remote.
    """

    remote: str
    url: str
    snapshot: str | None
    changed: bool = False
    merged: bool = False
    snapshots_received: int = 0
    conversations_added: int = 0
    conversations_changed: int = 0
    artifacts_added: int = 0
    expired: int = 0
    erased: int = 0
    format_raised: bool = False
    remote_is_empty: bool
    repaired: bool
    restored: int
    bytes: int


def pull(repository: Repository, remote: str, *, prune: bool = False) -> PullReport:
    """Merges the named remote into this store. Needs the writer's lock.

    Without `prune`, it refuses removals made elsewhere that would erase something or drop a conversation.
    """
    url = remote_url(repository, remote)
    with connect(repository, remote, url) as connection:
        return pull_from(repository, connection, remote, url, prune=prune)


def pull_from(
    repository: Repository, connection: Remote, remote: str, url: str, *, prune: bool
) -> PullReport:
    """Pulls through an open connection, and remembers the result under the name `remote`."""
    # Mend this store first, since a merge trusts the objects that are already here.
    indexed = index_again(repository.objects, unindexed_packs(repository.objects))
    refs_were_lost = restore_refs(repository)
    scan = DamageScan(repository)
    repair = restore(repository, connection, scan.damaged) if scan.finds_damage() else None
    if refs_were_lost:
        recover_unreachable(repository)
    repository.refs.create()
    repository.refs.save_copy()

    commit_pending(repository)
    known = tracking.last_merged(repository, remote, url)
    fetched = connection.fetch(haves(repository, known), merged_tips(repository, known))
    merged, remote_now = _merge(repository, fetched, known, url, prune=prune, message=f"Merge {remote}")
    connection.accept()
    tracking.remember(repository, remote, remote_now)
    if repository.sweep_marker.exists():  # The merge took something out of history.
        sweep(repository)
    scan.record()

    head = repository.head()
    report = PullReport(
        snapshot=head.snapshot.id if head else None,
        remote=remote,
        url=without_credentials(url),
        remote_is_empty=not fetched.refs,
        repaired=bool(indexed) or refs_were_lost or repair is not None,
        restored=repair.objects if repair else 0,
        bytes=fetched.source.transferred + (repair.bytes if repair else 0),
    )
    if merged:
        report = structs.replace(report, **structs.asdict(merged))
    return structs.replace(report, changed=report.changed or refs_were_lost)


def _merge(
    repository: Repository,
    fetched: FetchResult,
    known: Tracking | None,
    url: str,
    *,
    prune: bool,
    message: str,
) -> tuple[Reconciled | None, Tracking]:
    """Checks and merges what was fetched.

    Returns what the merge did (None if there was nothing new), and what to remember of the remote.
    """
    if known and known.is_at(fetched.state):
        return None, structs.replace(known, time=clock.now())
    if not fetched.refs:
        _require_empty(fetched, url)
        return None, tracking.describe(repository.objects, url, None, Tips())
    with reporting_remote_damage():
        tips = remote_tips(fetched.refs, fetched.source, repository.objects)
    if known and known.tips == tips and not fetched.state:  # Another store, which has no state commit.
        return None, structs.replace(known, time=clock.now())
    with repository.objects.writing() as pack:
        with reporting_remote_damage():
            state = Receiver(repository, pack, fetched.source).receive(tips)
        remote_now = tracking.describe(repository.objects, url, fetched.state, tips)
        return reconcile(repository, pack, state, prune=prune, message=message), remote_now


def _require_empty(fetched: FetchResult, url: str) -> None:
    """Refuses a remote that has refs but none of lattice's, since the URL is probably wrong."""
    if fetched.has_other_refs:
        raise Declined(
            f"{without_credentials(url)} is not a lattice remote: it has refs, but no {STATE_REF}.",
            "Check the URL, or run `lattice push` first on the machine that has the conversations.",
        )
