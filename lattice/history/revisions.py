"""Names of snapshots: `HEAD`, a tag or a prefix of an id, each perhaps with git's `~N` or `^N` after it."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice, repeat
from typing import TypeVar

from lattice.errors import NameNotFound
from lattice.git.refs import MAIN
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, read_commit, walk
from lattice.text.formatting import plural

T = TypeVar("T")

SHORTEST_PREFIX = 7
_STEP = r"([~^])([0-9]{0,9})"


def resolve_snapshot(repository: Repository, name: str) -> Commit:
    """Returns the one snapshot that `name` stands for, or raises `NameNotFound`."""
    found = {f"snapshot {commit.snapshot.id}": commit for commit in find_snapshots(repository, name)}
    return single_match(name, found, "No snapshot")


def find_snapshots(repository: Repository, name: str) -> list[Commit]:
    """Returns every snapshot that `name` could stand for."""
    parts = re.fullmatch(rf"(?P<base>[^~^]*)(?P<steps>(?:{_STEP})*)", name)
    if not parts:
        return []
    return [
        _ancestor(repository, start, parts["steps"], name) for start in _by_name(repository, parts["base"])
    ]


def _by_name(repository: Repository, name: str) -> list[Commit]:
    """Returns the snapshots that match `HEAD`, a tag, or a prefix of a snapshot's or a commit's id."""
    if name == "HEAD":
        head = repository.head()
        if head is None:
            raise NameNotFound("The store has no snapshot yet.", "Run `lattice add` to make the first.")
        return [head]
    history = walk(repository.objects, repository.refs.get(MAIN))
    if tag := repository.tags().live().get(name):
        return list(islice((commit for commit in history if commit.snapshot.id == tag.snapshot), 1))
    prefix = name.lower()
    if not re.fullmatch(rf"[0-9a-f]{{{SHORTEST_PREFIX},64}}", prefix):
        return []
    return [
        commit
        for commit in history
        if commit.snapshot.id.startswith(prefix) or commit.name.startswith(prefix.encode())
    ]


def _ancestor(repository: Repository, commit: Commit, steps: str, name: str) -> Commit:
    """Follows `steps`, such as `~2^2`, back from `commit`. `name` is for the error message."""
    for done, choice in enumerate(_parent_choices(steps)):
        parents = commit.snapshot.parents
        if choice >= len(parents):
            reason = (
                f"that snapshot has only {plural(len(parents), 'parent')}"
                if parents
                else f"history goes back only {done} from there"
            )
            raise NameNotFound(f"There is no {name}: {reason}.", "See `lattice log`.")
        commit = read_commit(repository.objects, parents[choice])
    return commit


def _parent_choices(steps: str) -> Iterator[int]:
    """Yields the index of the parent to take at each step. `~N` is the first N times, `^N` the Nth."""
    for sign, digits in re.findall(_STEP, steps):
        number = int(digits or 1)
        if sign == "~":
            yield from repeat(0, number)
        elif number:
            yield number - 1


def single_match(name: str, candidates: Mapping[str, T], nothing: str) -> T:
    """Returns the only candidate. If there are several, the error lists them by their keys.

    If there is none, the error begins with `nothing`, such as "No snapshot".
    """
    if len(candidates) > 1:
        listing = "".join(f"\n  {description}" for description in sorted(candidates))
        raise NameNotFound(f"The name {name} is ambiguous. It could be:{listing}", "Give more of the id.")
    if not candidates:
        is_short = len(name) < SHORTEST_PREFIX and re.fullmatch("[0-9a-f]+", name)
        hint = (
            f"An id needs {SHORTEST_PREFIX} digits or more."
            if is_short
            else "It may have been removed; `lattice ls`, `log` and `search` give names."
        )
        raise NameNotFound(f"{nothing} is named {name!r}.", hint)
    return next(iter(candidates.values()))
