"""One removal on this machine, from the pending observations to the sweep."""

from collections.abc import Iterator
from contextlib import contextmanager

from lattice.commit.transaction import Transaction
from lattice.errors import StoreDamaged
from lattice.git.packs import PackWriter
from lattice.removal.filter import RemovalFilter
from lattice.removal.protection import Protection
from lattice.removal.publishing import LiveObjects, RefTransaction, local_state
from lattice.removal.rewriting import Rewrite
from lattice.removal.sweep import collect, sweep
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, new_commit
from lattice.system import clock
from lattice.text.formatting import plural
from objects_format.ledgers import Removals


class Removal:
    """Works in a pack that no one else sees, so a dry run is the real one without its last step.

    `head` already has the pending observations folded in.
    """

    def __init__(self, repository: Repository, pack: PackWriter) -> None:
        self._repository = repository
        self._pack = pack
        self._change = Transaction(repository, pack)
        self._before = local_state(repository)
        self.head = self._with_pending()
        self.contents = repository.contents(self.head)
        self.removals = self._before.removals
        self._folded = self._after = self._before._replace(head=self.head.name if self.head else None)
        self.protection = Protection(repository, [self._after.head], self._after.tags)
        self.published: LiveObjects | None = None

    def _with_pending(self) -> Commit | None:
        change = self._change
        change.fold_pending()
        if not change.draft.is_edited or (folded := change.draft.finish()).root == change.draft.base.root:
            return change.head
        parents = [change.head] if change.head else []
        message = f"Archive {plural(len(change.folded), 'tool result')}"
        return new_commit(folded, parents, message, time=clock.now(), host=clock.hostname(), automatic=True)

    def sieve(self, applied: Removals, *, rescan: bool = False) -> RemovalFilter:
        """Each command applies its own kinds of entry only: `forget` must not set off retention."""
        applied = applied.union(Removals(aliases=self.removals.aliases))
        return RemovalFilter(applied, [self.contents], self.protection, rescan=rescan)

    def rewrite(self, sieve: RemovalFilter, entries: Removals) -> None:
        """Passes history through `sieve`, and adds `entries` to the list."""
        rewrite = Rewrite(self._repository, sieve)
        rewrite.take(self.head)
        tags = sieve.scrubber.tags(self._after.tags)
        removals = self.removals.union(entries).union(sieve.scrubber.entries())
        head = next((tip.name for tip in rewrite.finish(removals.format)), None)
        self._after = self._after._replace(head=head, tags=tags, removals=removals)

    @property
    def raises_format(self) -> bool:
        return self._after.removals.format > self.contents.format

    @property
    def removes_anything(self) -> bool:
        return self._after != self._folded

    def conclude(self, *, erasing: bool, dry_run: bool) -> LiveObjects:
        """Checks that the removal can be carried through and, unless `dry_run`, publishes it."""
        proposal = RefTransaction(self._repository, self._pack, self._before, self._after)
        survivors = proposal.check(erasing=erasing and self.removes_anything)
        if not dry_run:
            proposal.publish(sweep=erasing or self.removes_anything)
            self.published = survivors
        return survivors

    def clean_up(self) -> None:
        """Frees the space of what was removed, once the pack is closed."""
        if self.published:
            self._repository.pending.clear(self._change.folded)
            free = sweep if self._repository.sweep_marker.exists() else collect
            free(self._repository, self.published.names)


@contextmanager
def removing(repository: Repository) -> Iterator[Removal]:
    """Needs the writer's lock."""
    try:
        with repository.objects.writing() as pack:
            removal = Removal(repository, pack)
            yield removal
    except StoreDamaged as error:
        raise StoreDamaged(f"{error.message} Nothing was deleted.", error.hint) from error
    removal.clean_up()
