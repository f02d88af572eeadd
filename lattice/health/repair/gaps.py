"""Mends a history with objects missing: from remotes, from source logs, and then by leaving them out."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path

from lattice.commit.merge import changed_conversations
from lattice.commit.publish import publish
from lattice.errors import LatticeError, StoreDamaged
from lattice.git.pack_mending import set_aside_the_rest
from lattice.git.refs import MAIN, REMOVALS, TAGS, ObjectId, RefMove
from lattice.health.repair.clues import Clues
from lattice.health.repair.report import RepairReport
from lattice.health.repair.salvage import Completeness, Gaps, Salvage
from lattice.ingest.add import add, import_file
from lattice.ingest.context import ImportContext
from lattice.ingest.job import AddOptions, Job, SourceFile
from lattice.removal.reachability import reachable, require_sound
from lattice.removal.unreachable import recover_history, recover_removals_and_tags, unreachable_tips
from lattice.store.contents import StoredConversation
from lattice.store.grow_only_sets import write_set_commit
from lattice.store.repository import Repository
from lattice.store.strays import commits_on_disk
from lattice.sync import tracking
from lattice.sync.pull import pull
from lattice.sync.remote.connection import connect
from lattice.sync.restoring import refill
from lattice.system import clock
from lattice.system.files import move_into
from lattice.text.formatting import plural
from objects_format.content import ChunkRef
from objects_format.grow_only_sets import Removals, Tags
from objects_format.ids import content_id

_SET_LOSSES = {
    REMOVALS: "Part of the removal list. Repeat any `redact` and `forget` before the next `add`.",
    TAGS: "Some of the tags.",
}


def has_gaps(repository: Repository) -> bool:
    """Returns whether an object is missing behind any ref, or behind a snapshot that no ref leads to."""
    return not _is_complete(repository, _all_tips(repository))


def _is_complete(repository: Repository, tips: list[ObjectId]) -> bool:
    with suppress(StoreDamaged):
        require_sound(repository, reachable(repository, tips))
        return True
    return False


def _all_tips(repository: Repository) -> list[ObjectId]:
    """Returns the commits of all refs, and the newest of the snapshots that no ref leads to."""
    strays = unreachable_tips(repository, commits_on_disk(repository.objects))
    return [
        *repository.refs.own().values(),
        *repository.refs.others().values(),
        *(stray.name for stray in strays),
    ]


class GapFiller:
    """Makes the store complete again, and adds what it did to `report`. Needs the writer's lock."""

    def __init__(self, repository: Repository, clues: Clues, report: RepairReport) -> None:
        self._repository = repository
        self._objects = repository.objects
        self._clues = clues
        self._report = report
        self._remotes = repository.settings().remotes

    def run(self) -> None:
        """Tries remotes and source logs, drops from history what is still missing, and names the losses."""
        self._refill_from_remotes()
        if not has_gaps(self._repository):
            return
        # A push must now merge first. Otherwise it would take from a remote what is missing here.
        for remote in self._remotes:
            tracking.forget(self._repository, remote)
        damaged_sets = self._replace_damaged_sets()
        # Without the whole removal list, a log could bring back what was redacted or forgotten.
        if REMOVALS not in damaged_sets:
            self._refill_from_logs()
        gaps = self._salvage()
        self._set_aside_fragments()
        self._pull()
        lost_sets = [ref for ref, name in damaged_sets.items() if not self._is_restored(name)]
        self._report.lost += (_SET_LOSSES[ref] for ref in lost_sets)
        read_again = set() if REMOVALS in lost_sets else self._add_logs(gaps)
        self._report.lost += self._losses(gaps, read_again)

    @contextmanager
    def _noting_failure(self, remote: str) -> Iterator[None]:
        """Turns a failure to use the remote into a note, so that the repair goes on."""
        try:
            yield
        except LatticeError as error:
            note = f"The remote {remote} could not be used. {error}"
            if note not in self._report.notes:
                self._report.notes.append(note)

    def _refill_from_remotes(self) -> None:
        for remote, url in self._remotes.items():
            with self._noting_failure(remote), connect(self._repository, remote, url) as connection:
                refilled = refill(self._repository, connection, _all_tips(self._repository))
                if refilled.objects:
                    self._report.mended.append(f"Took {plural(refilled.objects, 'object')} from {remote}.")

    def _replace_damaged_sets(self) -> dict[str, ObjectId]:
        """Replaces a damaged removal list or set of tags with the union of its old copies.

        Returns the commits that the replaced refs had named.
        """
        refs = self._repository.refs.own()
        disk = commits_on_disk(self._objects)
        remains = {
            REMOVALS: reduce(Removals.union, disk.removals.values(), self._clues.erasures),
            TAGS: reduce(Tags.union, disk.tags.values(), Tags()),
        }
        is_complete = Completeness(self._objects).is_complete
        damaged = {ref: refs[ref] for ref in remains if ref in refs and not is_complete(refs[ref])}
        with self._objects.writing() as pack:
            moves = {
                ref: RefMove(old, write_set_commit(self._objects, remains[ref]))
                for ref, old in damaged.items()
            }
            publish(self._repository, pack, moves, merge_packs=False)
        return damaged

    def _is_restored(self, commit: ObjectId) -> bool:
        """Returns whether the damaged commit of the removal list or the tags is complete again.

        Such a commit follows from its entries, so it gets its old id once they are all back.
        """
        return Completeness(self._objects).is_complete(commit)

    def _refill_from_logs(self) -> None:
        """Makes missing objects again from the source logs, without a new snapshot.

        That works because the same bytes always give the same objects.
        """
        repository = self._repository
        disk = commits_on_disk(self._objects)
        with self._objects.writing():  # A trial, whose pack is dropped.
            trial = Salvage(self._objects, disk.snapshots)
            for tip in _all_tips(repository):
                if tip in disk.snapshots:
                    trial.history(tip)
        job = Job(
            objects=self._objects.folder,
            base=None,
            removals=repository.removals(),
            host=clock.hostname(),
            adapter=None,
            redact=True,
            force=False,
            recheck=False,
            allowed=None,
        )
        with self._objects.writing() as pack:
            context = ImportContext(job, self._objects, pack)
            for path in self._logs_of(trial.gaps, set()):
                import_file(context, SourceFile(path))
            if pack.finish():
                self._report.mended.append("Made missing objects again from the source logs.")

    def _logs_of(self, gaps: Gaps, also: set[str]) -> list[str]:
        """Returns the logs on this machine of the damaged conversations, and of those in `also`."""
        paths = {source.path for source in gaps.sources if source.host == clock.hostname()}
        paths |= {self._clues.conversations.get(name, "") for name in also.union(gaps.conversations)}
        return sorted(path for path in paths if path and Path(path).is_file())

    def _salvage(self) -> Gaps:
        """Rewrites history without what cannot be read, and returns what that was."""
        repository = self._repository
        disk = commits_on_disk(self._objects)
        head = repository.refs.get(MAIN)
        with self._objects.writing() as pack:
            salvage = Salvage(self._objects, disk.snapshots)
            strays = [salvage.history(tip.name) for tip in reversed(unreachable_tips(repository, disk))]
            salvaged = salvage.history(head) if head else None
            if salvage.gaps.commits or salvage.gaps.listings:
                newest_stray = next(filter(None, reversed(strays)), None)
                strays.append(salvage.orphans(salvaged or newest_stray))
            move = RefMove(head, salvaged.name if salvaged else None)
            publish(repository, pack, {MAIN: move}, merge_packs=False)
        for ref, name in repository.refs.others().items():
            if not _is_complete(repository, [name]):
                repository.refs.update({ref: RefMove(name, None)})
                self._report.lost.append(f"The git ref {ref}, whose commit {name.decode()} is incomplete.")
        recover_removals_and_tags(repository, disk)
        for stray in filter(None, strays):
            recover_history(repository, stray.name)
        content = repository.contents(repository.head()).root_digest()
        if head in disk.snapshots and disk.snapshots[head].snapshot.root == content:
            salvage.gaps.listings.clear()  # The BLAKE3 root shows that all that they listed is back.
        self._report.mended.append(
            f"Wrote {plural(salvage.rewritten, 'snapshot')} again, without what cannot be read."
            if salvage.rewritten
            else "Rebuilt the history from what is on the disk."
        )
        return salvage.gaps

    def _set_aside_fragments(self) -> None:
        """Sets aside the objects that no ref leads to.

        git and `pull` both take an object's presence to mean that everything below it is there too.
        """
        repository = self._repository
        tips = [*repository.refs.own().values(), *repository.refs.others().values()]
        if (repository.path / "logs").exists():  # git's reflogs would name the fragments.
            move_into(repository.damaged_folder, repository.path / "logs")
        set_aside_the_rest(self._objects, reachable(repository, tips), repository.damaged_folder)

    def _pull(self) -> None:
        """Pulls from each remote, which may have things that nothing readable here led to."""
        for remote in self._remotes:
            with self._noting_failure(remote):
                if pull(self._repository, remote).changed:
                    self._report.mended.append(f"Merged what {remote} holds.")

    def _absent_conversations(self) -> set[str]:
        """Returns the conversations that the cache lists, and that vanished without a removal."""
        head = self._repository.contents(self._repository.head())
        removals = self._repository.removals()
        removed = removals.forgotten_conversations | {
            entry.conversation for entry in removals.expired_versions
        }
        return {
            name for name in self._clues.conversations.keys() - removed if not head.conversations.get(name)
        }

    def _add_logs(self, gaps: Gaps) -> set[str]:
        """Imports the logs again, and returns the ids of the conversations that this changed."""
        repository = self._repository
        # With a commit gone there is no telling which conversations it had extended.
        in_doubt = set(self._clues.conversations) if gaps.commits or gaps.listings else set()
        before = repository.contents(repository.head())
        added = add(repository, self._logs_of(gaps, in_doubt), None, AddOptions(recheck=True))
        if added.conversations:
            self._report.mended.append(f"Read {plural(added.conversations, 'conversation')} from the logs.")
        after = repository.contents(repository.head())
        return {name for name, stored in changed_conversations(after, before) if stored}

    def _losses(self, gaps: Gaps, read_again: set[str]) -> Iterator[str]:
        """Yields a sentence for each thing that is still missing."""
        repository = self._repository
        head = repository.contents(repository.head())
        for name in sorted(self._absent_conversations().union(gaps.conversations)):
            stored = head.conversation(name)
            versions = gaps.conversations.get(name)
            origin = f", read from {path}" if (path := self._clues.conversations.get(name)) else ""
            if stored is None:
                yield f"The conversation {name}{origin}."
            elif name in read_again:
                if not _holds_chunks(stored, gaps.chunks.get(name)):
                    yield f"Part of the conversation {name}{origin}, unless its changed log still had it."
            elif not versions or versions - stored.versions.keys():
                yield f"The latest part of the conversation {name}{origin}."
        yield from (
            f"The tool result {name}." for name in sorted(gaps.observations) if not head.observation(name)
        )
        for name in sorted(self._clues.artifacts - repository.erasures().forgotten_artifacts):
            if repository.artifact(name, head) is None:
                yield f"The archived output {name}."
        for commit in sorted(gaps.commits):
            if commit not in self._objects:
                yield f"The snapshot in commit {commit.decode()}, with anything that only it held."
        for tree in sorted(gaps.listings):
            if tree not in self._objects:
                yield f"The listing {tree.decode()} in a snapshot, with anything that only it named."


def _holds_chunks(conversation: StoredConversation, lost: list[ChunkRef] | None) -> bool:
    """Returns whether the conversation provably has the bytes of the `lost` chunks again.

    A log that has only grown has each old chunk, as it was or as the start of a longer one.
    """
    if lost is None:
        return False
    missing = set(lost)
    for version in conversation.versions.values():
        missing -= set(version.files.values())
    for version in conversation.versions.values():
        for name in version.files:
            if not missing:
                return True
            data = version.chunk(name).data
            missing = {chunk for chunk in missing if content_id(data[: chunk.size]) != chunk.id}
    return not missing
