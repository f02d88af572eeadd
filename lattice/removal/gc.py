"""`gc`: applies retention, then repacks so that the space is really free."""

from msgspec import Struct

from lattice.git.refs import MAIN
from lattice.removal.expiry import Expiry
from lattice.removal.reachability import reachable, require_sound
from lattice.removal.removal import removing
from lattice.removal.retention import RetentionPlan
from lattice.store.config import RetentionSettings
from lattice.store.leases import Leases
from lattice.store.repository import Repository
from lattice.system import clock
from lattice.system.files import folder_size


class GcReport(Struct, frozen=True, kw_only=True):
    """`plan` gives the reason for each removal. In a dry run, `bytes_freed` is an estimate.

    `artifact_bytes` is what the quota counts afterwards, and `pinned_bytes` the part of it that tags,
    leases and receipts hold. `git_refs` were made with plain git, and keep whatever they lead to.
    """

    snapshots_removed: list[str]
    conversations_removed: list[str]
    artifacts_removed: list[str]
    bytes_freed: int
    pinned_bytes: int
    quota_satisfied: bool
    artifact_bytes: int
    quota_bytes: int
    plan: list[Expiry]
    git_refs: list[str]
    dry_run: bool


def gc(repository: Repository, policy: RetentionSettings, *, dry_run: bool = False) -> GcReport:
    """Needs the writer's lock. Deletes nothing if anything reachable is missing or damaged."""
    before = _stored_bytes(repository)
    with removing(repository) as removal:
        plan = RetentionPlan(removal, policy, clock.now())
        if plan.entries:
            # The check at the end covers only what stays, and damage may be why something seems due.
            require_sound(repository, reachable(repository, [repository.refs.get(MAIN)]))
            removal.rewrite(plan.sieve(), plan.entries)
        survivors = removal.conclude(erasing=False, dry_run=dry_run)
    if not dry_run:
        Leases(repository.path).drop_dead()
    after = survivors.size if dry_run else _stored_bytes(repository)
    return GcReport(
        snapshots_removed=_ids(plan, "snapshot"),
        conversations_removed=_ids(plan, "conversation"),
        artifacts_removed=_ids(plan, "artifact"),
        bytes_freed=max(0, before - after),
        pinned_bytes=plan.pinned_bytes,
        quota_satisfied=plan.artifact_bytes <= policy.artifact_quota_bytes,
        artifact_bytes=plan.artifact_bytes,
        quota_bytes=policy.artifact_quota_bytes,
        plan=plan.items,
        git_refs=sorted(repository.refs.others()),
        dry_run=dry_run,
    )


def _ids(plan: RetentionPlan, kind: str) -> list[str]:
    return [item.id for item in plan.items if item.kind == kind]


def _stored_bytes(repository: Repository) -> int:
    return folder_size(repository.objects.folder) + folder_size(repository.pending.artifact_folder.parent)
