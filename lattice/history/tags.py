"""Tags: names for snapshots, which also protect them from retention."""

import re

from msgspec import Struct

from lattice.commit.publish import publish
from lattice.commit.transaction import commit_pending
from lattice.errors import InvalidArgument, NameNotFound
from lattice.git.refs import MAIN, TAGS, RefMove
from lattice.history.revisions import SHORTEST_PREFIX, resolve_snapshot
from lattice.redaction import Redactor
from lattice.store.grow_only_sets import write_set_commit
from lattice.store.repository import Repository
from lattice.store.snapshots import walk
from lattice.system import clock
from objects_format.commits import Snapshot
from objects_format.grow_only_sets import Tag, Tags
from objects_format.ids import OBSERVATION_PREFIX

_NAME = r"(?!.*\.\.)\w[\w./+-]{0,99}"
_RESERVED_NAME = rf"(?i)HEAD|[0-9a-f]{{{SHORTEST_PREFIX},}}|{OBSERVATION_PREFIX}[0-9a-f]+"


class TagInfo(Struct, frozen=True):
    """A tag and its snapshot. `time` and `message` are None if history no longer holds the snapshot."""

    name: str
    snapshot: str
    time: str | None
    message: str | None


def list_tags(repository: Repository) -> list[TagInfo]:
    """Returns the tags, sorted by name."""
    live = repository.tags().live()
    snapshots = _snapshots(repository, {tag.snapshot for tag in live.values()})
    return [_info(name, tag, snapshots.get(tag.snapshot)) for name, tag in sorted(live.items())]


def create_tag(repository: Repository, name: str, snapshot: str | None = None) -> TagInfo:
    """Tags a snapshot, by default the head after pending results are committed.

    Giving a snapshot the same tag again changes nothing. Needs the writer's lock.
    """
    _check_name(repository, name)
    if snapshot is None:
        commit_pending(repository)
    target = resolve_snapshot(repository, "HEAD" if snapshot is None else snapshot).snapshot
    tags = repository.tags()
    tag = tags.live().get(name)
    if tag is None:
        serial = max((old.serial + 1 for old in tags.deleted if old.name == name), default=0)
        tag = Tag(name, target.id, serial)
        _save(repository, tags.union(Tags(created=frozenset({tag}))))
    elif tag.snapshot != target.id:
        raise InvalidArgument(
            f"The tag {name} already names the snapshot {tag.snapshot[:10]}.",
            f"Choose another name, or run `lattice tag -d {name}` first.",
        )
    return _info(name, tag, target)


def delete_tag(repository: Repository, name: str) -> TagInfo:
    """Deletes a tag, and returns what it named. Needs the writer's lock."""
    tags = repository.tags()
    tag = tags.live().get(name)
    if tag is None:
        raise NameNotFound(f"There is no tag {name!r}.", "Run `lattice tag` to list them.")
    # Machines that made the same tag may have given it different serials.
    same_tags = frozenset(old for old in tags.created if (old.name, old.snapshot) == (tag.name, tag.snapshot))
    _save(repository, tags.union(Tags(deleted=same_tags)))
    return _info(name, tag, _snapshots(repository, {tag.snapshot}).get(tag.snapshot))


def looks_like_an_id(name: str) -> bool:
    """Returns whether a tag of this name would hide something else that `show` and `diff` accept."""
    return bool(re.fullmatch(_RESERVED_NAME, name))


def _check_name(repository: Repository, name: str) -> None:
    if Redactor(secrets=repository.erasures().secrets).clean_text(name) != name:
        raise InvalidArgument("That name holds a secret.", "Choose another.")
    if looks_like_an_id(name):
        mistaken_for = "HEAD" if name.upper() == "HEAD" else "an id"
        raise InvalidArgument(f"A tag named {name} would be mistaken for {mistaken_for}.", f"Try v-{name}.")
    if not re.fullmatch(_NAME, name):
        raise InvalidArgument(
            f"{name!r} is not a valid name for a tag.",
            "Use up to 100 letters, digits and _ . / + -. Begin with a letter or digit, and avoid `..`.",
        )


def _save(repository: Repository, tags: Tags) -> None:
    repository.require_history()
    old = repository.refs.get(TAGS)
    with repository.objects.writing() as pack:
        new = write_set_commit(repository.objects, tags)
        publish(repository, pack, {TAGS: RefMove(old, new)})


def _snapshots(repository: Repository, ids: set[str]) -> dict[str, Snapshot]:
    """Finds the snapshots with these ids, reading history only as far as needed."""
    found: dict[str, Snapshot] = {}
    history = walk(repository.objects, repository.refs.get(MAIN))
    while len(found) < len(ids) and (commit := next(history, None)):
        if commit.snapshot.id in ids:
            found[commit.snapshot.id] = commit.snapshot
    return found


def _info(name: str, tag: Tag, snapshot: Snapshot | None) -> TagInfo:
    if snapshot is None:
        return TagInfo(name, tag.snapshot, None, None)
    return TagInfo(name, tag.snapshot, clock.iso(snapshot.time), snapshot.message)
