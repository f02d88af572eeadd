"""What a commit, or the working tree, changed in a file. White space is no change."""

import os
import re
from collections.abc import Collection, KeysView, Sequence
from functools import cached_property

from msgspec import Struct

from lattice.blame.alignment import Text
from lattice.blame.checkout import Checkout, Commit
from lattice.text.code_lines import line_keys

_STATEMENT_LINES = 16
# With other marks than + and -, no line of a file can be taken for a header of the patch.
_DIFF = (
    "diff-tree", "--stdin", "--root", "-r", "-M", "-w", "-U0", "--no-ext-diff", "--no-textconv",
    "--no-prefix", "--ignore-submodules", "--output-indicator-new=>", "--output-indicator-old=<",
)  # fmt: skip
_HEADER = re.compile(
    rb"\n(?:(?P<commit>[0-9a-f]{40,64})(?=\n)|--- (?P<old>.*)\n\+\+\+ (?P<new>.*)"
    rb"|@@ -(?P<removed>[\d,]+) \+(?P<added>[\d,]+) @@)"
)


class Diff(Struct):
    """The lines that `commit` added to `path` and removed from `old_path`, counted from 0.

    `commit` is None for the working tree. `parent` is the id of the commit that it is compared with.
    """

    commit: Commit | None
    parent: str | None
    path: str
    old_path: str
    added: set[int] = set()
    removed: set[int] = set()


class Change:
    """A `Diff` with the file's lines before and after it, which are read when first asked for.

    `content` is the file on disk as it was compared, since an agent may be changing it.
    """

    def __init__(self, checkout: Checkout, diff: Diff, content: bytes | None = None) -> None:
        self._checkout = checkout
        self._content = content
        self.commit, self.parent = diff.commit, diff.parent
        self.path, self.old_path = diff.path, diff.old_path
        self.added, self.removed = diff.added, diff.removed

    @cached_property
    def old(self) -> list[bytes]:
        return self.keys_before(self.old_path)

    @cached_property
    def new(self) -> list[bytes]:
        return self.keys_after(self.path) if self._content is None else line_keys(self._content)

    def around(self, numbers: Collection[int]) -> set[int]:
        """Returns some added lines with those that adjoin them, which may be the same statement, wrapped."""
        found = set(numbers)
        for step in (-1, 1):
            for number in numbers:
                for neighbour in range(number + step, number + step * _STATEMENT_LINES, step):
                    if neighbour in found or neighbour not in self.added:
                        break
                    found.add(neighbour)
        return found

    def keys_before(self, path: str) -> list[bytes]:
        """Returns the keys of any file's lines, as they were before this change's commit."""
        return self._checkout.keys(self.parent, path) if self.parent else []

    def keys_after(self, path: str) -> list[bytes]:
        return self._checkout.keys(self.commit.id if self.commit else None, path)

    @cached_property
    def text(self) -> Text:
        """The file after the change, in which the added lines are looked for."""
        return Text(self.new, self.added)

    @cached_property
    def openings(self) -> KeysView[bytes]:
        return self.text.by_opening.keys()

    @cached_property
    def old_keys(self) -> set[bytes]:
        return set(self.old)

    @cached_property
    def removed_keys(self) -> set[bytes]:
        return {self.old[number] for number in self.removed}

    @cached_property
    def old_unwrapped(self) -> bytes:
        return b"".join(self.old)


def commit_diffs(checkout: Checkout, commits: Sequence[Commit], paths: Collection[str] = ()) -> list[Diff]:
    """Returns how each commit differs from its first parent: in `paths`, or else in every text file."""
    by_id = {commit.id: commit for commit in commits}
    parents = {
        commit.id: commit.parents[0]
        for commit in commits
        if commit.parents and not checkout.is_cut_off(commit)
    }
    requests = "".join(f"{name} {parents.get(name, '')}".strip() + "\n" for name in by_id)
    only = ("--text", "--", *paths) if paths else ()
    patch = checkout.git(*_DIFF, *only, stdin=requests.encode()) if commits else b""
    diffs: list[Diff] = []
    for header in _HEADER.finditer(b"\n" + patch):
        if header["commit"]:
            commit = by_id[header["commit"].decode()]
        elif header["new"]:
            old, new = unquoted_path(header["old"]), unquoted_path(header["new"])
            diffs.append(Diff(commit, parents.get(commit.id), new or old, old or new))
        else:
            diffs[-1].added.update(_span(header["added"]))
            diffs[-1].removed.update(_span(header["removed"]))
    return diffs


def unquoted_path(spelled: bytes) -> str:
    """Reads a path in a patch, which git may have quoted as C does. It is empty for a missing file."""
    spelled = spelled.removesuffix(b"\t")
    if spelled.startswith(b'"'):
        spelled = spelled[1:-1].decode("unicode_escape").encode("latin-1")
    return "" if spelled == b"/dev/null" else os.fsdecode(spelled)


def _span(spelled: bytes) -> range:
    first, _, count = spelled.partition(b",")
    return range(int(first) - 1, int(first) - 1 + int(count or 1))


def working_diff(head: Commit | None, path: str, old: bytes, new: bytes) -> tuple[Diff, dict[int, int]]:
    """Compares a file on disk with its last commit. Also returns each unchanged line's number in that."""
    before, after = _without_spaces(old), _without_spaces(new)
    if before == after:
        kept = {number: number for number in range(len(after))}
    else:
        from difflib import SequenceMatcher

        blocks = SequenceMatcher(None, before, after).get_matching_blocks()
        kept = {block.b + step: block.a + step for block in blocks for step in range(block.size)}
    added, removed = set(range(len(after))) - kept.keys(), set(range(len(before))) - set(kept.values())
    return Diff(None, head.id if head else None, path, path, added, removed), kept


def _without_spaces(text: bytes) -> list[bytes]:
    return text.removesuffix(b"\n").translate(None, b" \t\r").split(b"\n") if text else []


def commit_times(
    checkout: Checkout, tip: str, paths: Collection[str], since: int
) -> dict[str, dict[str, int]]:
    """Returns, for each of `paths`, when each commit that changed it was authored, from `since` on."""
    options = ("--no-show-signature", "--no-follow", "--no-renames", "--root", "--name-only", "-z")
    period = f"--max-age={max(since // 1000, 0)}"
    stdin = os.fsencode("\n".join([tip, "--", *(path for path in paths if "\n" not in path)]) + "\n")
    log = checkout.git("log", *options, "--format=%x00%H %at", period, "--stdin", stdin=stdin)
    times: dict[str, dict[str, int]] = {path: {} for path in paths}
    for commit, seconds, names in re.findall(rb"\0(\w{40,64}) (\d+)\0\n((?:[^\0]+\0)+)", log):
        for name in map(os.fsdecode, names.split(b"\0")):
            if name in times:
                times[name][commit.decode()] = int(seconds) * 1000
    return times
