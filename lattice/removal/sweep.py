"""The last step of a removal: deletes the bytes that the refs no longer lead to, wherever they lie.

Every step can be repeated, so the next writer simply finishes what a kill interrupted.
"""

import os

from msgspec.structs import replace

from lattice.cache.folder import discard
from lattice.cache.keeping import keep_cache
from lattice.commit.erasure.erasures import Erasures
from lattice.commit.upkeep import no_repack
from lattice.commit.warnings import warn
from lattice.errors import StoreBusy, StoreDamaged
from lattice.git.refs import MAIN, REMOVALS, TAGS, ObjectId
from lattice.git.repack import repack
from lattice.ingest.report import audit_log
from lattice.redaction import Redactor
from lattice.removal.entries import Aliases, ListedObservations
from lattice.removal.history_redactor import HistoryRedactor
from lattice.removal.publishing import read_sweep_marker
from lattice.removal.reachability import reachable, require_sound
from lattice.removal.unreachable import recover_unreachable
from lattice.store.leases import Leases
from lattice.store.pending import Pending
from lattice.store.repository import Repository
from lattice.system.files import (
    OPEN_FILES_BLOCK,
    read_if_present,
    remove_file,
    remove_folder,
    remove_leftovers,
    sync_directory,
    write_atomically,
)
from lattice.system.lock import locked
from objects_format.content import Observation
from objects_format.framing import split_lines
from objects_format.grow_only_sets import Removals
from objects_format.ids import content_id

_GIT_FOLDERS_NAMING_OLD_OBJECTS = ("logs", "lost-found")


def sweep(repository: Repository, keep: set[ObjectId] | None = None) -> None:
    """Deletes what was removed from the packs and from every other file, and then the sweep marker.

    The caller holds the writer's lock. `keep` is what the refs lead to, if the caller has just checked it.
    Without `keep` this finishes an earlier command's work, so damage causes only a warning.
    """
    try:
        repository.require_history()
        _clean_outside_git(repository)
        if adopted := recover_unreachable(repository):
            _clean_outside_git(repository)  # An unreachable removal list may have added entries.
            discard(repository)
        if keep is None or adopted:
            _delete_objects(repository, _reachable_now(repository))
        else:
            _delete_objects(repository, keep)
    except StoreDamaged as error:
        if keep is not None:
            raise
        # Raising would stop every writer, and with them the `pull` that can repair the damage.
        warn(repository, f"Removed content stays on disk until the store is repaired. {error}")
        return
    except PermissionError as error:
        if not OPEN_FILES_BLOCK:
            raise
        message = f"Removed content stays on disk while another program has {error.filename} open."
        if keep is not None:
            raise StoreBusy(message, "Close that program, and run `lattice gc`.") from error
        warn(repository, message)
        return
    remove_file(repository.sweep_marker)
    sync_directory(repository.path)


def collect(repository: Repository, keep: set[ObjectId]) -> None:
    """Repacks the store, for when nothing was removed and only the packs need tidying."""
    if recover_unreachable(repository):
        sweep(repository, _reachable_now(repository))
    else:
        _delete_objects(repository, keep)


def _clean_outside_git(repository: Repository) -> None:
    """Applies the removal list to the pending files, logs and leases, and to the cache."""
    removals = repository.removals()
    _filter_pending(repository, removals)
    _redact_other_files(repository, Redactor(secrets=removals.secrets))
    marker = read_sweep_marker(repository)
    if marker.erasing and repository.damaged_folder.exists():
        # Damaged files cannot be searched for what is to go.
        remove_folder(repository.damaged_folder, ignore_errors=False)
    # Only now, or a reader could build the cache again from what was pending.
    if not (marker.cache and keep_cache(repository, marker.cache)):
        discard(repository)


def _delete_objects(repository: Repository, keep: set[ObjectId]) -> None:
    """Deletes every git object but `keep`, after the reflogs that would otherwise name missing ones."""
    for name in _GIT_FOLDERS_NAMING_OLD_OBJECTS:
        if (repository.path / name).exists():
            remove_folder(repository.path / name, ignore_errors=False)
    with no_repack(repository):  # A repack's unfinished pack may hold what is to go.
        repack(repository.objects, keep, repository.progress)
    remove_folder(repository.unpublished_folder)


def _reachable_now(repository: Repository) -> set[ObjectId]:
    """Returns the objects that any ref leads to. Raises if one of them is missing or damaged."""
    refs = repository.refs
    keep = reachable(repository, [*map(refs.get, (MAIN, REMOVALS, TAGS)), *refs.others().values()])
    require_sound(repository, keep)
    return keep


def _filter_pending(repository: Repository, removals: Removals) -> None:
    """Applies the removal list to what was put while history was being rewritten.

    Any later `put` has seen the new list by itself.
    """
    pending = repository.pending
    redactor = HistoryRedactor(removals)
    head = repository.contents(repository.head())
    pending.set_aside_damage(lambda artifact: head.artifacts.get(artifact) is not None)
    listed = ListedObservations(removals.forgotten_observations | removals.expired_observations)
    with pending.locked():
        observations = [_redact_pending(pending, found, redactor) for found in pending.observations()]
    forgotten = Aliases(removals.aliases | redactor.artifacts).with_aliases(removals.forgotten_artifacts)
    erasures = Erasures(removals)

    def is_removed(observation: Observation) -> bool:
        if observation.artifact in forgotten or observation in listed:
            return True
        # A session that `add --force` has revived is in the head again.
        return erasures.forgot_session(observation.session) and not any(
            stored.node.session == observation.session for stored in head.all_conversations()
        )

    pending.clear(filter(is_removed, observations))
    pending.erase_elsewhere(lambda data: redactor.artifact(data).data, is_removed, forgotten)
    for folder in (pending.observation_folder, pending.artifact_folder):
        if folder.exists():
            sync_directory(folder)


def _redact_pending(pending: Pending, observation: Observation, redactor: HistoryRedactor) -> Observation:
    """Redacts a pending observation and its artifact on disk, and returns the observation as it now is."""
    data = pending.artifact(observation.artifact) if redactor else None
    if data is None:
        return observation
    data, count = redactor.artifact(data, observation.arguments)
    cleaned = replace(
        redactor.observation(observation),
        artifact=content_id(data),
        size=len(data),
        redactions=observation.redactions + count,
    )
    if cleaned != observation:
        pending.add(cleaned, data)
    return cleaned


def _redact_other_files(repository: Repository, redactor: Redactor) -> None:
    """Takes the named secrets out of the audit log, the warnings, the queued imports and the leases."""
    for path in (*audit_log(repository).paths, *repository.warnings.paths, *repository.sync_failures.paths):
        data = read_if_present(path) or b""
        cleaned = b"".join(redactor.clean(line)[0] for line in split_lines(data))
        if cleaned != data:
            write_atomically(path, cleaned)
    for request, source in repository.pending.deferred_imports().items():
        if redactor.fingerprints_in(os.fsencode(source)):  # The log is still there for a later `add`.
            remove_file(request)
    leases = Leases(repository.path)
    leases.drop_dead()
    for session in leases.live():
        if redactor.fingerprints_in(session.encode()):
            leases.release(session)
    # The lock spares the temporary file of a running `config`. Losing one of the counters does no harm.
    with locked(repository.path / "config.flock"):
        remove_leftovers(repository.path)
