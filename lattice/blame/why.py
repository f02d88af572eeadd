"""`why`: the conversations that wrote a commit, a range of commits, or lines of a file."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lattice.blame.attribution import Attribution
from lattice.blame.changes import Change, commit_diffs
from lattice.blame.checkout import Checkout, Commit, printable
from lattice.blame.edits import Edit
from lattice.blame.results import Turn, Why, Writer
from lattice.blame.turns import Turns
from lattice.cache.build import Cache

_LINES = re.compile(r"(?s)(?P<file>.+):(?P<first>\d{1,9})(?P<to>[-,](?P<last>\d{1,9})?)?")
_RANGE = re.compile(r"(?P<start>.*?)\.{2,3}(?P<end>.*)")
_COMMITS_AT_ONCE = 200


class _Share(Struct, frozen=True):
    """The lines that one edit wrote and removed in one file, which were committed at `committed`."""

    edit: Edit
    path: str
    lines: int
    removed: int = 0
    committed: int | None = None


def why(cache: Cache, folder: Path, target: str) -> Why:
    """Explains a commit, `A..B`, `FILE:LINE`, `FILE:FIRST-LAST` or `FILE`, as seen from `folder`."""
    if lines := _LINES.fullmatch(target):
        last = lines["last"] if lines["to"] else lines["first"]
        return _why_lines(cache, folder, lines["file"], int(lines["first"]), int(last) if last else None)
    with Checkout(folder) as checkout:
        span = _RANGE.fullmatch(target)
        commit = None if span else checkout.commit(target)
        if commit is None and os.path.lexists(folder / target):
            return _why_lines(cache, folder, target, 1, None)
        if span:
            start, end = (checkout.require_commit(name or "HEAD") for name in span.groups())
            return _why_commits(cache, checkout, end, _between(checkout, start.id, end.id))
        commit = commit or checkout.require_commit(target)
        is_merge = len(commit.parents) > 1 and not checkout.is_cut_off(commit)
        commits = _between(checkout, commit.parents[0], commit.id) if is_merge else [commit]
        return replace(_why_commits(cache, checkout, commit, commits), commit=commit.id)


def _between(checkout: Checkout, start: str, end: str) -> list[Commit]:
    """Returns the commits that `end` has and `start` lacks, without merges, oldest first."""
    names = checkout.git("rev-list", "--no-merges", "--reverse", f"{start}..{end}", "--").decode().split()
    return list(map(checkout.require_commit, names))


def _why_lines(cache: Cache, folder: Path, file: str, first: int, last: int | None) -> Why:
    from lattice.blame.lines import trace_file  # Here, since a commit needs no tracing.

    traced = trace_file(cache, folder, file, first, last)
    shares = [_Share(edit, traced.path, count) for edit, count in Counter(traced.writers.values()).items()]
    writers = _writers(Turns(cache), shares)
    return Why(path=traced.path, lines=len(traced.texts), conversations=writers, warnings=traced.warnings)


def _why_commits(cache: Cache, checkout: Checkout, tip: Commit, commits: list[Commit]) -> Why:
    attribution = Attribution(cache, checkout)
    cut_off = [commit for commit in commits if checkout.is_cut_off(commit)]
    known = [commit for commit in commits if commit not in cut_off]
    shares: list[_Share] = []
    added = 0
    for start in range(0, len(known), _COMMITS_AT_ONCE):
        diffs = commit_diffs(checkout, known[start : start + _COMMITS_AT_ONCE])
        attribution.read_history(tip.id, {path for diff in diffs for path in (diff.path, diff.old_path)})
        for diff in diffs:
            added += len(diff.added)
            shares += _shares(attribution, Change(checkout, diff))
    warnings = [
        f"This clone is shallow and lacks the parent of {commit.id[:10]}, so what that commit changed is "
        "unknown. `git fetch --deepen 1` mends that."
        for commit in cut_off
    ]
    # A line or two removed is no reason to name a conversation beside what others wrote.
    writers = [each for each in _writers(Turns(cache), shares) if each.lines or each.removed > 2 or not added]
    return Why(commits=[commit.id for commit in known], lines=added, conversations=writers, warnings=warnings)


def _shares(attribution: Attribution, change: Change) -> Iterator[_Share]:
    matching = attribution.matching(change)
    writers = matching.writers(change.added) if matching else {}
    if left := change.added - writers.keys():
        writers |= attribution.writers_elsewhere(change, left)
    written, removed = Counter(writers.values()), Counter(matching.removers().values() if matching else ())
    committed = change.commit.authored if change.commit else None
    for edit in written | removed:
        yield _Share(edit, printable(change.path), written[edit], removed[edit], committed)


def _writers(turns: Turns, shares: list[_Share]) -> list[Writer]:
    by_conversation: dict[str, list[_Share]] = {}
    for share in sorted(shares, key=lambda share: (share.edit.time, share.edit.stored.id)):
        by_conversation.setdefault(share.edit.stored.conversation, []).append(share)
    writers = [_writer(turns, name, own) for name, own in by_conversation.items()]
    return sorted(writers, key=lambda writer: (-writer.lines, -writer.removed, writer.id))


def _writer(turns: Turns, name: str, shares: list[_Share]) -> Writer:
    conversation = turns.conversation(name)
    by_prompt: dict[int | None, list[_Share]] = {}
    files: Counter[str] = Counter()
    for share in shares:
        by_prompt.setdefault(turns.prompt(share.edit.stored), []).append(share)
        files[share.path] += share.lines
    return Writer(
        id=name,
        agent=conversation.agent,
        title=conversation.title,
        parent=conversation.parent,
        lines=sum(share.lines for share in shares),
        removed=sum(share.removed for share in shares),
        files=[path for path, _ in files.most_common()],
        turns=[_turn(turns, prompt, own) for prompt, own in by_prompt.items()],
    )


def _turn(turns: Turns, prompt: int | None, shares: list[_Share]) -> Turn:
    largest = max(shares, key=lambda share: share.lines)
    return Turn(
        prompt=turns.quote(prompt),
        earlier_prompt=turns.quote(turns.followed_up(prompt)),
        reply=turns.quote(turns.reply(largest.edit.stored, largest.committed)),
        lines=sum(share.lines for share in shares),
        edits=list(dict.fromkeys(share.edit.stored.record for share in shares)),
    )
