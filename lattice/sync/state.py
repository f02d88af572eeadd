"""A store's history and ledgers as one commit, so that a push is one compare-and-swap."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from lattice.errors import StoreDamaged, StoreTooNew
from lattice.git import refs
from lattice.git.links import Link, links
from lattice.git.objects import Objects, decode_tree
from lattice.git.packs import COMMIT, TREE
from lattice.git.refs import ObjectId
from lattice.store.contents import Contents
from lattice.store.repository import Repository
from lattice.store.snapshots import read_commit
from objects_format import layout
from objects_format.commits import encode_commit
from objects_format.errors import FormatError, FormatTooNew

STATE_REF = "refs/lattice/store"
STORE_REFS = refs.STORE_REFS

Reader = Callable[[ObjectId], tuple[int, bytes]]


class Tips(Struct, frozen=True):
    """The newest commit of a history, and the trees of its ledgers."""

    head: ObjectId | None = None
    removals: ObjectId | None = None
    tags: ObjectId | None = None

    def ledgers(self) -> list[ObjectId]:
        return [tree for tree in (self.removals, self.tags) if tree]


def store_refs(found: refs.Refs) -> dict[str, ObjectId]:
    return {ref: name for ref in STORE_REFS if (name := found.get(ref))}


def local_tips(repository: Repository) -> Tips:
    return _read_store(repository.objects.read, store_refs(repository.refs))


def write_state(objects: Objects, tips: Tips) -> list[ObjectId]:
    """Writes the state commit, and returns it followed by its tree and that tree's `format`."""
    head = Contents(objects, read_commit(objects, tips.head).snapshot.tree if tips.head else None)
    version = objects.write_blob(layout.encode_format(head.format))
    entries = {layout.FORMAT: version, "removals/": tips.removals, "tags/": tips.tags}
    tree = objects.write_tree({entry: name for entry, name in entries.items() if name})
    commit = encode_commit(tree, (tips.head,) if tips.head else (), 0, "State of a lattice store\n")
    return [objects.write(COMMIT, commit), tree, version]


def read_tips(read: Reader, found: Mapping[str, ObjectId]) -> Tips:
    """From the refs of a remote, which may be another store."""
    return _read_state(read, found[STATE_REF]) if STATE_REF in found else _read_store(read, found)


def _read_store(read: Reader, found: Mapping[str, ObjectId]) -> Tips:
    removals, tags = (
        _commit_links(read, found[ref])[0][0] if ref in found else None for ref in (refs.REMOVALS, refs.TAGS)
    )
    return Tips(found.get(refs.MAIN), removals, tags)


def _read_state(read: Reader, state: ObjectId) -> Tips:
    (tree, _), *parents = _commit_links(read, state)
    entries = decode_tree(tree, read(tree)[1])
    if layout.FORMAT not in entries:
        raise StoreDamaged(f"Its {STATE_REF} was not made by lattice.")
    _check_format(read(entries[layout.FORMAT])[1])
    if len(parents) > 1 or entries.keys() - {layout.FORMAT, "removals/", "tags/"}:
        raise StoreDamaged(f"Its {STATE_REF} holds things that do not belong there.")
    return Tips(parents[0][0] if parents else None, entries.get("removals/"), entries.get("tags/"))


def _commit_links(read: Reader, name: ObjectId) -> list[Link]:
    """A commit's tree, then its parents."""
    kind, data = read(name)
    found = links(kind, data)
    if kind != COMMIT or not found or found[0][1] != TREE:
        raise StoreDamaged(f"The object {name.decode()} is not a commit.")
    return found


def _check_format(data: bytes) -> None:
    try:
        layout.check_format(data)
    except FormatTooNew as error:
        raise StoreTooNew(f"The remote's {error}, which this lattice reads.") from error
    except FormatError as error:
        raise StoreDamaged(f"In its {STATE_REF}, {error}.") from error
