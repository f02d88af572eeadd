"""Finds the quotations of erased text that a filter such as `jq`, or a cut, has parted from their ids.

They can be told only while the erased text is still at hand, so the removal list gets their exact places.
A quotation is a run of words that lattice printed, that is being erased, and that no text which stays has.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

from lattice.commit.erasure.blanking import strings_where
from lattice.commit.erasure.erasures import Erasures
from lattice.commit.erasure.json_bytes import Range
from lattice.removal.origins import StoredTexts, Text, printed_in_file
from lattice.removal.protection import unsaved_logs
from lattice.removal.wording import Run, all_runs, fragments, runs_in, telling_runs_in
from lattice.sources.values import decode_or_none
from lattice.store.contents import Contents
from lattice.store.repository import Repository
from objects_format.grow_only_sets import Quotations, Removals
from objects_format.ids import content_id


def quotation_entries(repository: Repository, heads: Sequence[Contents], removals: Removals) -> Removals:
    """Returns entries for the quotations of what `removals` erase from `heads`.

    It also looks in this machine's logs, since a later `add` could no longer tell them.
    """
    erasures = Erasures(removals)
    stored = StoredTexts(heads, erasures)
    in_files = (each for path in unsaved_logs(repository) for each in printed_in_file(path, erasures))
    suspects = {
        each
        for each in chain(stored.staying(only_printed=True), in_files)
        if each.origin in ("filtered", "mixed", "bookkeeping")
    }
    lost = _lost_runs([each for each in suspects if each.origin != "bookkeeping"], stored)
    found = (Quotations(content_id(each.data), tuple(_places(each.data, lost))) for each in suspects if lost)
    return Removals(quotations=frozenset(entry for entry in found if entry.ranges))


def _lost_runs(printed: list[Text], stored: StoredTexts) -> set[Run]:
    """Returns the runs that were printed, and that only the erased text has.

    Another program may print what a tool once gave, so in `mixed` output only messages are looked for.
    """
    if not printed:
        return set()
    sought = {
        "message": {run for each in printed for run in runs_in(each.text)},
        "tool": {run for each in printed if each.origin == "filtered" for run in runs_in(each.text)},
    }
    lost: set[Run] = set()
    for each in stored.going():
        if runs := sought.get(each.origin):
            lost |= runs.intersection(telling_runs_in(each.text))
    for each in stored.staying():
        if not lost:
            break
        if each.origin in sought:
            lost.difference_update(runs_in(each.text))
    return lost


def _places(data: bytes, lost: set[Run]) -> Iterator[tuple[int, int]]:
    """Yields where the fragments of a record or an artifact lie that have a lost run."""
    is_json = isinstance(decode_or_none(data), dict | list)
    for string in strings_where(data, bool) if is_json else [Range(0, len(data))]:
        for place, words in fragments(data, string):
            if not lost.isdisjoint(all_runs(words)):
                yield place.start, place.end
