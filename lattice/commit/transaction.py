"""One new snapshot on `main`: write the objects, sync them, and only then move the ref."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lattice.commit.draft import Draft
from lattice.git.packs import PackWriter
from lattice.git.refs import MAIN
from lattice.git.repack import merge_small_packs
from lattice.redaction import Redactor
from lattice.store.pending import DamagedFile
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, new_commit
from lattice.system import clock
from lattice.text.formatting import plural
from objects_format.content import Observation


class Transaction:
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
            self.repository.warn(f"{file.path} {file.reason}, and was moved to {pending.set_aside.folder}.")
        written: set[str] = set()
        for observation in pending.observations():
            path = pending.artifact_folder / observation.artifact
            if observation.artifact not in written and path.exists():
                self.draft.set_artifact(observation.artifact, self.draft.objects.write_blob_file(path))
                written.add(observation.artifact)
            self.draft.merge_observation(observation)
            self.folded.append(observation)

    def _is_stored(self, artifact: str) -> bool:
        return self.draft.base.artifacts.get(artifact) is not None

    def commit(self, message: str, *, automatic: bool = False) -> Commit | None:
        """Publishes the draft, or returns None if it changes nothing."""
        repository, commit = self.repository, None
        before = self.head.snapshot.tree if self.head else None
        if self.draft.is_edited and (contents := self.draft.finish()).root != before:
            message = Redactor(secrets=repository.erasures().secrets).clean_text(message.strip())
            parents = [self.head] if self.head else []
            commit = new_commit(
                contents, parents, message, time=clock.now(), host=clock.hostname(), automatic=automatic
            )
            self.pack.finish()  # A crash may strand objects, but must not leave a ref to nothing.
            repository.refs.update({MAIN: (self.head.name if self.head else None, commit.name)})
        if self.folded:
            repository.pending.clear(self.folded)
        return commit


@contextmanager
def transaction(repository: Repository) -> Iterator[Transaction]:
    """Needs the writer's lock. Whatever is not committed inside is dropped."""
    with repository.objects.writing() as pack:
        yield Transaction(repository, pack)
    with suppress(OSError):  # The snapshot is safe; with a full disk the packs just stay apart.
        merge_small_packs(repository.objects)


def commit_pending(
    repository: Repository, message: str | None = None, *, automatic: bool = False
) -> Commit | None:
    """Folds pending observations into a snapshot. Needs the writer's lock."""
    with transaction(repository) as change:
        change.fold_pending()
        return change.commit(
            message or f"Archive {plural(len(change.folded), 'tool result')}", automatic=automatic
        )
