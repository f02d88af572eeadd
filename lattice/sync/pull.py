"""`pull`: fetches what this store lacks, checks it, and merges it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec import Struct, structs

from lattice.commit.transaction import commit_pending
from lattice.errors import Declined, StoreDamaged
from lattice.git.pack_mending import index_again, unindexed_packs
from lattice.git.repack import merge_small_packs
from lattice.removal.reconcile import Reconciled, reconcile
from lattice.removal.strays import adopt_strays
from lattice.removal.sweep import sweep
from lattice.store.repository import Repository
from lattice.sync import tracking
from lattice.sync.damage import DamageScan
from lattice.sync.negotiation import haves, settled
from lattice.sync.receiving import Receiver
from lattice.sync.remotes import remote_url
from lattice.sync.restoring import restore, restore_refs
from lattice.sync.state import STATE_REF, Tips
from lattice.sync.tracking import Tracking
from lattice.sync.transport.addresses import without_credentials
from lattice.sync.transport.interface import FetchResult, Transport, connect, unsound
from lattice.system import clock


class PullReport(Struct, frozen=True, kw_only=True):
    """`snapshot` is this store's newest now, and `merged` says whether it had to be made.

    `expired` and `erased` count what removals made elsewhere took from this store. `repaired` says that
    the store was found damaged, and `restored` how many objects had to come from the remote.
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
    """Needs the writer's lock."""
    url = remote_url(repository, remote)
    with connect(repository, url) as transport:
        return pull_from(repository, transport, remote, url, prune=prune)


def pull_from(
    repository: Repository, transport: Transport, remote: str, url: str, *, prune: bool
) -> PullReport:
    indexed = index_again(repository.objects, unindexed_packs(repository.objects))
    refs_were_lost = restore_refs(repository)
    survey = DamageScan(repository)
    repair = restore(repository, transport, survey.flawed) if survey.finds_damage() else None
    if refs_were_lost:
        adopt_strays(repository)
    repository.refs.create()
    repository.refs.save_copy()
    commit_pending(repository)
    known = tracking.last_merged(repository, remote, url)
    offer = transport.fetch(haves(repository, known), settled(repository, known))
    merged, now = _merge(repository, offer, known, url, prune=prune, message=f"Merge {remote}")
    tracking.remember(repository, remote, now)
    _tidy(repository)
    survey.record()
    head = repository.head()
    report = PullReport(
        **(structs.asdict(merged) if merged else {"snapshot": head.snapshot.id if head else None}),
        remote=remote,
        url=without_credentials(url),
        remote_is_empty=not offer.refs,
        repaired=bool(indexed) or refs_were_lost or repair is not None,
        restored=repair.objects if repair else 0,
        bytes=offer.source.transferred + (repair.bytes if repair else 0),
    )
    return structs.replace(report, changed=report.changed or refs_were_lost)


def _merge(
    repository: Repository, offer: FetchResult, known: Tracking | None, url: str, *, prune: bool, message: str
) -> tuple[Reconciled | None, Tracking]:
    if known and known.is_at(offer.state):
        return None, structs.replace(known, time=clock.now())
    if not offer.refs:
        _require_empty(offer, url)
        return None, tracking.describe(repository.objects, url, None, Tips())
    with _blaming_the_remote():
        tips = offer.tips()
    if known and known.tips == tips and not offer.state:  # Another store, which has no state commit.
        return None, structs.replace(known, time=clock.now())
    with repository.objects.writing() as pack:
        with _blaming_the_remote():
            state = Receiver(repository, pack, offer.source).receive(tips)
        now = tracking.describe(repository.objects, url, offer.state, tips)
        return reconcile(repository, pack, state, prune=prune, message=message), now


def _require_empty(offer: FetchResult, url: str) -> None:
    if offer.has_other_refs:
        raise Declined(
            f"{without_credentials(url)} is not a lattice remote: it has refs, but no {STATE_REF}.",
            "Check the URL, or run `lattice push` first on the machine that has the conversations.",
        )


@contextmanager
def _blaming_the_remote() -> Iterator[None]:
    try:
        yield
    except StoreDamaged as error:
        raise unsound(error) from error


def _tidy(repository: Repository) -> None:
    if repository.sweep_marker.exists():
        sweep(repository)
    with suppress(OSError):  # The merge is safe; with a full disk the packs just stay apart.
        merge_small_packs(repository.objects)
