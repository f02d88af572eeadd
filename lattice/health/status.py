"""`status`: what the store holds, and what needs attention."""

from msgspec import Struct
from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.health.only_here import OnlyHere, only_here
from lattice.history.log import SnapshotInfo, describe
from lattice.store.leases import Leases
from lattice.store.warning_log import Notice
from lattice.sync.state import local_tips
from lattice.sync.tracking import RemoteState, remote_states
from lattice.system import clock
from lattice.system.files import folder_size
from lattice.vault.counters import Counters, read_counters

_WARNINGS_SHOWN = 10


class Storage(Struct, frozen=True):
    """The quota counts distinct artifacts, uncompressed. The other two figures are bytes on disk."""

    artifact_bytes: int
    quota_bytes: int
    object_bytes: int
    cache_bytes: int


class Status(Struct, frozen=True, kw_only=True):
    """`observations` includes the `pending` ones. `warnings` are the latest, oldest first.

    `only_here` is what exists nowhere else, and `set_aside` counts damaged pending files.
    """

    store: str
    head: SnapshotInfo | None
    conversations: int
    events: int
    artifacts: int
    observations: int
    pending: int
    pending_imports: int
    set_aside: int
    leases: int
    only_here: OnlyHere
    storage: Storage
    counters: Counters
    remotes: list[RemoteState]
    warnings: list[Notice]


def status(cache: Cache) -> Status:
    repository, agents = cache.repository, cache.catalog.counts_by_agent()
    artifacts, artifact_bytes, observations = cache.catalog.artifact_totals()
    quota, head = repository.settings().retention.artifact_quota_bytes, repository.head()
    whole = Status(
        store=str(repository.path),
        head=describe(repository, head) if head else None,
        conversations=sum(conversations for _, conversations, _ in agents),
        events=sum(events for _, _, events in agents),
        artifacts=artifacts,
        observations=observations,
        pending=len(repository.pending.observation_ids()),
        pending_imports=len(set(repository.pending.deferred_imports().values())),
        set_aside=len(repository.pending.set_aside.files()),
        leases=len(Leases(repository.path).live()),
        only_here=only_here(repository, head),
        storage=Storage(
            artifact_bytes,
            quota,
            folder_size(repository.objects.folder),
            folder_size(repository.cache_folder),
        ),
        counters=read_counters(repository.path),
        remotes=remote_states(repository, local_tips(repository)),
        warnings=_warnings(cache, is_over_quota=artifact_bytes > quota),
    )
    if not cache.catalog.is_confined:
        return whole
    # These can name other projects.
    return replace(whole, head=None, remotes=[])


def _warnings(cache: Cache, *, is_over_quota: bool) -> list[Notice]:
    """Those that were left for `status`, then what is wrong now."""
    current = [f"{message} Run `lattice verify`." for message in cache.catalog.damage()[:3]]
    if blocked := cache.repository.why_saving_is_blocked():
        current.append(f"Nothing is being saved. {blocked}")
    if is_over_quota:
        current.append("Artifacts are over their quota. Run `lattice gc`.")
    earlier = cache.repository.warnings.notices()[-_WARNINGS_SHOWN:]
    if cache.catalog.is_confined:  # They can name other projects' files.
        earlier = []
    return earlier + [Notice(clock.iso(clock.now()), message) for message in current]
