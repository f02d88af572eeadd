"""`status`: what the store holds, and what needs attention."""

from msgspec import Struct
from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.observations import Artifacts
from lattice.git.refs import MAIN, ObjectId
from lattice.health.only_here import OnlyHere, only_here
from lattice.history.log import SnapshotInfo, describe
from lattice.store.leases import Leases
from lattice.store.repository import Repository
from lattice.store.snapshots import read_commit
from lattice.store.strays import commits_on_disk
from lattice.store.warning_log import Notice
from lattice.sync.state import Tips, local_tips, tips_of_refs
from lattice.sync.tracking import RemoteState, remote_states
from lattice.system import clock
from lattice.system.files import folder_size
from lattice.vault.counters import Counters, read_counters
from objects_format.grow_only_sets import Removals

_WARNINGS_SHOWN = 10
_DAMAGE_SHOWN = 3


class Storage(Struct, frozen=True):
    """Sizes in bytes. The quota counts distinct artifacts, uncompressed; objects and cache are on disk."""

    artifact_bytes: int
    quota_bytes: int
    object_bytes: int
    cache_bytes: int


class Status(Struct, frozen=True, kw_only=True):
    """What `status` reports.

    `observations` includes the `pending` ones. `only_here` is what exists nowhere else, and `set_aside`
    counts damaged pending files. `warnings` are the latest, oldest first.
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


class _Totals(Struct, frozen=True, kw_only=True):
    conversations: int
    events: int
    artifacts: int
    artifact_bytes: int
    observations: int


def status(cache: Cache) -> Status:
    """Returns the store's status, with the totals from the cache."""
    repository = cache.repository
    agents = cache.table(Conversations).totals_by_agent()
    archived = cache.table(Artifacts).totals()
    totals = _Totals(
        conversations=sum(agent.conversations for agent in agents),
        events=sum(agent.events for agent in agents),
        artifacts=archived.artifacts,
        artifact_bytes=archived.size,
        observations=archived.observations,
    )
    problems = [f"{message} Run `lattice verify`." for message in cache.catalog.damage()[:_DAMAGE_SHOWN]]
    found = _status(repository, local_tips(repository), totals, problems)
    if cache.catalog.is_confined:
        # The snapshot, the remotes and the recorded warnings can name other projects.
        return replace(found, head=None, remotes=[])
    return replace(found, warnings=_recorded_warnings(repository) + found.warnings)


def status_without_refs(repository: Repository) -> Status:
    """Returns the status of a store whose refs are lost, as of the last snapshot that it is known to have.

    The cache is left alone: it would follow the damaged refs, and forget what `repair` can learn from it.
    """
    tips = tips_of_refs(repository.objects.read, _last_known_refs(repository))
    contents = repository.contents(read_commit(repository.objects, tips.head) if tips.head else None)
    events = [conversation.newest.outline.events for conversation in contents.all_conversations()]
    observations = [*contents.all_observations(), *repository.pending.observations()]
    artifact_sizes = {observation.artifact: observation.size for observation in observations}
    totals = _Totals(
        conversations=len(events),
        events=sum(events),
        artifacts=len(artifact_sizes),
        artifact_bytes=sum(artifact_sizes.values()),
        observations=len({observation.id for observation in observations}),
    )
    found = _status(repository, tips, totals, ["These figures are those of the last known snapshot."])
    return replace(found, warnings=_recorded_warnings(repository) + found.warnings)


def _last_known_refs(repository: Repository) -> dict[str, ObjectId]:
    """Returns the refs by their second record, with the newest snapshot on disk if history has no ref."""
    objects = repository.objects
    recorded = repository.refs.own() | (repository.refs.copy() or {})
    refs = {ref: name for ref, name in recorded.items() if name in objects}
    if MAIN not in refs and (strays := commits_on_disk(objects).stray_tips([], Removals())):
        refs[MAIN] = strays[0].name
    return refs


def _status(repository: Repository, tips: Tips, totals: _Totals, problems: list[str]) -> Status:
    """Returns the status as of `tips`. Its warnings are `problems`, and whatever else is wrong now."""
    head = read_commit(repository.objects, tips.head) if tips.head else None
    quota = repository.settings().retention.artifact_quota_bytes
    messages = list(problems)
    if blocked := repository.why_saving_is_blocked():
        messages.append(f"Nothing is being saved. {blocked}")
    if totals.artifact_bytes > quota:
        messages.append("Artifacts are over their quota. Run `lattice gc`.")
    return Status(
        store=str(repository.path),
        head=describe(repository, head) if head else None,
        conversations=totals.conversations,
        events=totals.events,
        artifacts=totals.artifacts,
        observations=totals.observations,
        pending=len(repository.pending.observation_ids()),
        pending_imports=len(set(repository.pending.deferred_imports().values())),
        set_aside=len(repository.pending.set_aside.files()),
        leases=len(Leases(repository.path).live()),
        only_here=only_here(repository, head),
        storage=Storage(
            artifact_bytes=totals.artifact_bytes,
            quota_bytes=quota,
            object_bytes=folder_size(repository.objects.folder),
            cache_bytes=folder_size(repository.cache_folder),
        ),
        counters=read_counters(repository.path),
        remotes=remote_states(repository, tips),
        warnings=[Notice(clock.iso(clock.now()), message) for message in messages],
    )


def _recorded_warnings(repository: Repository) -> list[Notice]:
    """Returns the latest warnings from hooks and other callers that had nowhere to print."""
    return repository.warnings.notices()[-_WARNINGS_SHOWN:] + repository.sync_failures.notices()[-1:]
