"""Finds the edits that may have written a file's lines."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from lattice.blame.alignment import GAP, OPENING_BYTES, Text
from lattice.blame.places import Places
from lattice.cache.tables.edits import ADDED, REMOVED, REPEATED, Edits, StoredEdit
from lattice.sources.details import is_unique_call

_ADDED_KEYS = re.compile(rb"\n\+(.+)")
_REMOVED_KEYS = re.compile(rb"\n-(.+)")
_ADDED_OPENINGS = re.compile(rb"\n\+(.{1,%d})" % OPENING_BYTES)


class Edit:
    """An edit, with the keys of the lines that it left behind: those it added, and those around them.

    `is_local` says that it was made in this very checkout or its worktrees, not in a presumed copy.
    """

    def __init__(self, stored: StoredEdit, *, is_local: bool) -> None:
        self.stored = stored
        self.is_local = is_local
        self.time = stored.time or 0

    @cached_property
    def _lines_after(self) -> list[bytes]:
        return [line for line in self.stored.diff.split(b"\n") if line[:1] != REMOVED]

    @cached_property
    def keys(self) -> list[bytes]:
        return [GAP if line == b"@" else line[1:] for line in self._lines_after]

    @cached_property
    def added(self) -> set[int]:
        """The numbers, among `keys`, of the lines that the edit added."""
        return {number for number, line in enumerate(self._lines_after) if line[:1] == ADDED}

    def is_repeated(self, number: int) -> bool:
        return self._lines_after[number][:1] == REPEATED

    @cached_property
    def text(self) -> Text:
        return Text(self.keys, self.added)

    @cached_property
    def cut_ends(self) -> set[tuple[bytes, bytes]]:
        """The old and new keys of each hunk's first and last changed line, which may be parts of lines."""
        ends = set()
        for hunk in self.stored.diff.split(b"\n@\n"):
            lines = [line for line in hunk.split(b"\n") if line[1:]]
            old, new = ([line[1:] for line in lines if line[:1] == mark] for mark in (REMOVED, ADDED))
            if old and new:
                ends |= {(old[0], new[0]), (old[-1], new[-1])}
        return {(old, new) for old, new in ends if old != new}

    @cached_property
    def added_keys(self) -> set[bytes]:
        return set(_ADDED_KEYS.findall(b"\n" + self.stored.diff))

    @cached_property
    def removed_keys(self) -> set[bytes]:
        return set(_REMOVED_KEYS.findall(b"\n" + self.stored.diff))

    @cached_property
    def openings(self) -> set[bytes]:
        """How the added lines begin. It is quick to find, and rules out most edits."""
        return set(_ADDED_OPENINGS.findall(b"\n" + self.stored.diff))


class EditFinder:
    """Looks edits up in the cache, each once."""

    def __init__(self, table: Edits, places: Places) -> None:
        self._table = table
        self._places = places
        self._edits: dict[int, Edit] = {}
        self.named_like = cache(self._named_like)

    def _named_like(self, path: str) -> list[Edit]:
        """Returns the edits to files with the same name as `path`, in whatever folder."""
        return self._originals(self._table.named_like(path))

    def writing(self, keys: list[bytes], at_least: int) -> list[Edit]:
        """Returns the edits, to any file, that wrote `at_least` this many of the long lines among `keys`."""
        return self._originals(self._table.writing(keys, at_least))

    def _originals(self, edits: Iterable[StoredEdit]) -> list[Edit]:
        """Returns the edits, oldest first, without the copies that a resumed or forked session holds."""
        originals: dict[object, StoredEdit] = {}
        for edit in sorted(edits, key=lambda edit: (edit.time or 0, edit.end or 0)):
            # A fork may stamp its copies with a new time.
            time = None if is_unique_call(edit.call) else edit.time
            originals.setdefault((edit.call, edit.path, edit.diff, time), edit)
        for edit in originals.values():
            if edit.id not in self._edits:
                self._edits[edit.id] = Edit(edit, is_local=self._places.is_local(edit.path))
        return [self._edits[edit.id] for edit in originals.values()]
