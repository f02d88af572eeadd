"""Makes a new history, removal list and set of tags the store's own, in one step."""

from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from lattice.cache.build import Target
from lattice.commit.publish import publish
from lattice.errors import InvalidArgument
from lattice.git.pack_writer import PackWriter
from lattice.git.refs import MAIN, REMOVALS, TAGS, ObjectId, RefMove
from lattice.removal.reachability import reachable, require_sound
from lattice.store.grow_only_sets import write_set_commit
from lattice.store.repository import Repository
from lattice.system.files import read_if_present, write_atomically
from objects_format import codec
from objects_format.errors import FormatError
from objects_format.grow_only_sets import Removals, Tags


class RefState(NamedTuple):
    """What the three refs of a store or a remote stand for: the history, the removal list and the tags."""

    head: ObjectId | None
    removals: Removals
    tags: Tags


class LiveObjects(NamedTuple):
    """The objects that a sweep will keep, and about how many bytes they will take."""

    names: set[ObjectId]
    size: int


class SweepMarker(Struct, frozen=True):
    """What the next writer needs to finish a killed removal. Release 1.0.0 leaves the file empty.

    If the refs never moved, the `proposed` commits may be deleted: the removal did not happen.
    `cache` is the signature of a cache that may stay, since the removal took nothing that it holds.
    """

    commits: list[str] = []
    erasing: bool = False
    cache: str = ""

    @property
    def proposed(self) -> list[ObjectId]:
        """The commits that the removal meant to move the refs to."""
        return [name.encode() for name in self.commits]


def read_sweep_marker(repository: Repository) -> SweepMarker:
    """Returns the store's sweep marker, or an empty marker if the file is missing or unreadable."""
    with suppress(FormatError):
        return codec.decode(read_if_present(repository.sweep_marker) or b"", SweepMarker)
    return SweepMarker()


def local_state(repository: Repository) -> RefState:
    """Reads what the store's three refs stand for now."""
    return RefState(repository.refs.get(MAIN), repository.removals(), repository.tags())


class RefTransaction:
    """A move from the state `old` to `new`, whose objects are in the store or in `pack`."""

    def __init__(self, repository: Repository, pack: PackWriter, old: RefState, new: RefState) -> None:
        self._repository = repository
        self._pack = pack
        self._erases = _has_erasures(new.removals.difference(old.removals))
        self._moves = {MAIN: RefMove(old.head, new.head)}
        for ref, before, after in ((REMOVALS, old.removals, new.removals), (TAGS, old.tags, new.tags)):
            commit = repository.refs.get(ref)
            new_commit = commit if after == before else write_set_commit(repository.objects, after)
            self._moves[ref] = RefMove(commit, new_commit)

    def check(self, *, erasing: bool) -> LiveObjects:
        """Returns the objects that will stay. Raises, while nothing has changed, if the sweep could not
        finish.

        Refs made with plain git are the user's. They keep what they lead to, so an erasure refuses to go on
        while such a ref holds old history.
        """
        repository = self._repository
        names = reachable(repository, (move.new for move in self._moves.values()))
        others = repository.refs.others()
        held = reachable(repository, others.values()) - names
        if erasing and held:
            refs = sorted(ref for ref, name in others.items() if name in held)
            raise InvalidArgument(
                f"Refs made with plain git would keep the old history: {', '.join(refs)}.",
                f"Delete each with `git --git-dir={repository.path} update-ref -d REF`, and try again.",
            )
        names |= held
        return LiveObjects(names, require_sound(repository, names, self._pack))

    def publish(self, *, sweep: bool, loses_content: bool = True) -> None:
        """Moves the refs. With `sweep`, it first leaves a marker that removed bytes are still on the disk.

        The marker goes before the pack, since the pack itself may hold what has to be swept. Without
        `loses_content`, the new head has all that the old one had.
        """
        if sweep:
            earlier = read_sweep_marker(self._repository)
            proposed = [move.new.decode() for move in self._moves.values() if move.new]
            keeps_cache = not (loses_content or self._erases or self._repository.sweep_marker.exists())
            cache = Target.of(self._repository).signature if keeps_cache else ""
            marker = SweepMarker(proposed, erasing=self._erases or earlier.erasing, cache=cache)
            write_atomically(self._repository.sweep_marker, codec.encode(marker))
        moves = {ref: move for ref, move in self._moves.items() if move.old != move.new}
        publish(self._repository, self._pack, moves, merge_packs=not sweep)


def _has_erasures(entries: Removals) -> bool:
    """Returns whether any entry erases content, rather than expiring it or recording an alias."""
    kinds = (kind for kind in entries.__struct_fields__ if getattr(entries, kind))
    return any(kind != "aliases" and not kind.startswith("expired_") for kind in kinds)
