"""Takes one `gc`, `forget` or `redact` through its steps: fold in pending work, rewrite, publish, sweep."""

from collections.abc import Iterator
from contextlib import contextmanager

from lattice.commit.transaction import Transaction
from lattice.errors import StoreDamaged
from lattice.git.pack_writer import PackWriter
from lattice.git.refs import ObjectId
from lattice.removal.filter import RemovalFilter
from lattice.removal.protection import Protection
from lattice.removal.publishing import LiveObjects, RefTransaction, local_state
from lattice.removal.rewriting import Rewrite
from lattice.removal.sweep import collect, sweep
from lattice.store.repository import Repository
from lattice.store.snapshots import read_commit
from objects_format.grow_only_sets import Removals


class Removal:
    """A removal in progress. A command makes a filter, calls `rewrite`, and then `conclude`.

    It writes into a pack that no one else sees, so a dry run is the real one without its last step. `head`
    and `contents` already have the pending observations folded in.
    """

    def __init__(self, repository: Repository, pack: PackWriter) -> None:
        self._repository = repository
        self._pack = pack
        self._change = Transaction(repository, pack)
        self._before = local_state(repository)
        self.head = self._change.snapshot_pending()
        self.contents = repository.contents(self.head)
        self.removals = self._before.removals
        self._folded = self._before._replace(head=self.head.name if self.head else None)
        self._after = self._folded
        self.protection = Protection(repository, [self._after.head], self._after.tags)
        self.published: LiveObjects | None = None

    def filter_for(self, applied: Removals, *, rescan: bool = False) -> RemovalFilter:
        """Returns a filter that applies only these entries, so that `forget` never sets off retention."""
        applied = applied.union(Removals(aliases=self.removals.aliases))
        return RemovalFilter(applied, [self.contents], self.protection, rescan=rescan)

    def rewrite(self, removal_filter: RemovalFilter, entries: Removals) -> None:
        """Passes history and the tags through the filter, and adds `entries` to the removal list."""
        rewrite = Rewrite(self._repository, removal_filter)
        rewrite.add_history(self.head)
        tags = removal_filter.redactor.tags(self._after.tags)
        removals = self.removals.union(entries).union(removal_filter.redactor.entries())
        head = next((tip.name for tip in rewrite.finish(removals.format)), None)
        self._after = self._after._replace(head=head, tags=tags, removals=removals)

    @property
    def raises_format(self) -> bool:
        """Whether the new removal list needs a higher format than the store has."""
        return self._after.removals.format > self.contents.format

    @property
    def folds_pending(self) -> bool:
        return bool(self._change.folded)

    @property
    def removes_anything(self) -> bool:
        return self._after != self._folded

    def conclude(self, *, erasing: bool, dry_run: bool) -> LiveObjects:
        """Checks that the removal can be carried through and, unless `dry_run`, publishes it."""
        transaction = RefTransaction(self._repository, self._pack, self._before, self._after)
        live = transaction.check(erasing=erasing and self.removes_anything)
        if not dry_run:
            loses_content = erasing or self._tree_after() != self.contents.root
            transaction.publish(sweep=erasing or self.removes_anything, loses_content=loses_content)
            self.published = live
        return live

    def _tree_after(self) -> ObjectId | None:
        head = self._after.head
        return read_commit(self._repository.objects, head).snapshot.tree if head else None

    def clean_up(self) -> None:
        """Frees the space of what was removed, once the pack is closed."""
        if self.published:
            self._repository.pending.clear(self._change.folded)
            if self._repository.sweep_marker.exists():
                sweep(self._repository, self.published.names)
            else:
                collect(self._repository, self.published.names)


@contextmanager
def removing(repository: Repository) -> Iterator[Removal]:
    """Yields a new `Removal`, and sweeps afterwards if it was published.

    The caller holds the writer's lock.
    """
    try:
        with repository.objects.writing() as pack:
            removal = Removal(repository, pack)
            yield removal
    except StoreDamaged as error:
        raise StoreDamaged(f"{error.message} Nothing was deleted.", error.hint) from error
    removal.clean_up()
