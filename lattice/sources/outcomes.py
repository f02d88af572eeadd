"""Joins the edits that calls asked for to their results, which say whether they were made."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from lattice.sources.details import Edit, RecordDetails, is_unique_call
from lattice.sources.edits import join_path

Place = TypeVar("Place")

_EARLY_RESULTS = 8


class _Success(Struct, array_like=True):
    corrected: list[Edit]
    is_new_file: bool


class Outcomes(Struct, Generic[Place], array_like=True):
    """Where a log stands: its folder, and the calls and results that still lack their other half.

    It can be encoded, so that reading goes on when the log has grown.
    """

    cwd: str | None = None
    waiting: dict[str, tuple[Place, list[Edit]]] = {}
    early: dict[str, _Success] = {}
    """The latest results that had no call. Claude Code sometimes logs a result before its call."""

    def read(self, record: RecordDetails, place: Place) -> Iterator[tuple[Place, Edit]]:
        """Takes in the next record, and yields the edits now known to be made, each with its call's place."""
        self.cwd = record.cwd or self.cwd
        for call in dict.fromkeys(edit.call for edit in record.edits):
            self.waiting[call] = (place, self._placed(call, record.edits))
            if call in self.early:
                yield from self._complete(call, self.early.pop(call))
        for call in record.succeeded_calls:
            success = _Success(self._placed(call, record.corrected_edits), call in record.creating_calls)
            if call in self.waiting:
                yield from self._complete(call, success)
            elif is_unique_call(call):
                self.early[call] = success
                if len(self.early) > _EARLY_RESULTS:
                    del self.early[next(iter(self.early))]
        for call in record.failed_calls:
            self.waiting.pop(call, None)

    def _placed(self, call: str, edits: Sequence[Edit]) -> list[Edit]:
        return [replace(edit, path=join_path(self.cwd, edit.path)) for edit in edits if edit.call == call]

    def _complete(self, call: str, success: _Success) -> Iterator[tuple[Place, Edit]]:
        place, asked = self.waiting.pop(call)
        for edit in success.corrected or asked:
            yield place, replace(edit, is_whole_file=False) if success.is_new_file else edit


def successful_edits(details: Iterable[RecordDetails], cwd: str | None = None) -> Iterator[tuple[int, Edit]]:
    """Yields the edits that were made in a log, with full paths, each after the position of its call."""
    outcomes = Outcomes[int](cwd)
    seen = set()  # A log may repeat a call and its result.
    for position, record in enumerate(details):
        for call_position, edit in outcomes.read(record, position):
            if (identity := (edit.call, edit.path, *edit.diff)) not in seen:
                seen.add(identity)
                yield call_position, edit
