"""Makes one new snapshot on `main`, from a draft and the pending observations."""

from collections.abc import Iterator
from contextlib import contextmanager

from lattice.commit.draft import Draft
from lattice.commit.publish import publish
from lattice.commit.warnings import warn
from lattice.git.pack_writer import PackWriter
from lattice.git.refs import MAIN, RefMove
from lattice.redaction import Redactor
from lattice.store.contents import Contents
from lattice.store.notices import note_format_raised
from lattice.store.parts import write_content_file
from lattice.store.pending import DamagedFile
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, new_commit
from lattice.system import clock
from lattice.text.formatting import plural
from objects_format.content import Observation


class Transaction:
    """A draft on top of the head, and the pack that its objects go to.

    `folded` lists the pending observations that the draft has taken in, and `set_aside` the journal's files
    that were found damaged on the way.
    """

    def __init__(self, repository: Repository, pack: PackWriter) -> None:
        repository.require_history()
        self.repository = repository
        self.pack = pack
        self.head = repository.head()
        self.draft = Draft(repository.contents(self.head))
        self.folded: list[Observation] = []
        self.set_aside: list[DamagedFile] = []

    def fold_pending(self) -> None:
        """Takes pending observations into the draft. They stay in the journal until the ref has moved."""
        pending = self.repository.pending
        pending.recover(self.repository.erasures)
        pending.restore_mended(self._is_stored)
        self.set_aside = pending.set_aside_damage(self._is_stored)
        for file in self.set_aside:
            warn(self.repository, f"{file.path} {file.reason}, and was moved to {pending.set_aside.folder}.")
        written: set[str] = set()
        for observation in pending.observations():
            path = pending.artifact_folder / observation.artifact
            if observation.artifact not in written and path.exists():
                self.draft.set_artifact(observation.artifact, write_content_file(self.draft.objects, path))
                written.add(observation.artifact)
            self.draft.merge_observation(observation)
            self.folded.append(observation)

    def _is_stored(self, artifact: str) -> bool:
        return self.draft.base.artifacts.get(artifact) is not None

    def commit(self, message: str, *, automatic: bool = False) -> Commit | None:
        """Publishes the draft as a snapshot and returns it, or returns None if the draft changes nothing."""
        commit = None
        if contents := self._changed_contents():
            redactor = Redactor(secrets=self.repository.erasures().secrets)
            commit = self._write_snapshot(contents, redactor.clean_text(message.strip()), automatic=automatic)
            move = RefMove(old=self.head.name if self.head else None, new=commit.name)
            publish(self.repository, self.pack, {MAIN: move})
            if contents.format > self.repository.contents(self.head).format:
                note_format_raised(self.repository.path)
        if self.folded:
            self.repository.pending.clear(self.folded)
        return commit

    def snapshot_pending(self) -> Commit | None:
        """Writes the pending observations as a snapshot that is not yet published, and returns it.

        Returns the head if they add nothing. The caller publishes, and then clears `folded` from the journal.
        """
        self.fold_pending()
        if contents := self._changed_contents():
            return self._write_snapshot(contents, _archive_message(self.folded), automatic=True)
        return self.head

    def _changed_contents(self) -> Contents | None:
        """Writes the draft's tree, and returns it if it differs from the head's."""
        if not self.draft.is_edited:
            return None
        contents = self.draft.finish()
        if self.head and contents.root == self.head.snapshot.tree:
            return None
        return contents

    def _write_snapshot(self, contents: Contents, message: str, *, automatic: bool) -> Commit:
        parents = [self.head] if self.head else []
        return new_commit(
            contents, parents, message, time=clock.now(), host=clock.hostname(), automatic=automatic
        )


@contextmanager
def transaction(repository: Repository) -> Iterator[Transaction]:
    """Opens a transaction. Whatever is not committed inside it is dropped. Needs the writer's lock."""
    with repository.objects.writing() as pack:
        yield Transaction(repository, pack)


def commit_pending(
    repository: Repository, message: str | None = None, *, automatic: bool = False
) -> Commit | None:
    """Folds pending observations into a snapshot. Needs the writer's lock."""
    with transaction(repository) as change:
        change.fold_pending()
        return change.commit(message or _archive_message(change.folded), automatic=automatic)


def _archive_message(observations: list[Observation]) -> str:
    return f"Archive {plural(len(observations), 'tool result')}"
