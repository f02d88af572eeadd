"""Keeps `summary/` in step with `index/`. Its shape follows from times, not from the order of adding."""

from collections.abc import Iterable
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from lattice.derive.episodes import combine
from lattice.store.objects import Objects
from lattice.store.refs import ObjectId
from lattice.store.shelf import Shelf
from lattice.store.summaries import deriver_of, read_summary
from objects_format.derived import DERIVER, Summary
from objects_format.ids import compound_id
from objects_format.layout import DERIVER_FILE, NODE_FILE, OUTLINE_FILE, episode_path

_Change = tuple[tuple[str, ...], ObjectId | None]


class _Episodes(Struct):
    """The one field of a chunk's index that is needed here."""

    episodes: list[Summary] = []


def update_summary(objects: Objects, root: ObjectId | None, old: Shelf, new: Shelf) -> ObjectId | None:
    """The summary of the index `new`, made from `root`, which summarises the index `old`."""
    if root and deriver_of(objects, root) != DERIVER:
        root, old = None, Shelf(objects, None, folders=True, summed=False)
    changes: list[_Change] = []
    for conversation, before, after in new.changes_since(old):
        were, are = _chunk_indexes(objects, before), _chunk_indexes(objects, after)
        changes += [(path, None) for path, _ in _episodes(objects, conversation, were - are)]
        changes += [
            (path, objects.write_node(node)) for path, node in _episodes(objects, conversation, are - were)
        ]
    return _edit(objects, root, sorted(changes, key=lambda change: change[0]), 0) if changes else root


def _chunk_indexes(objects: Objects, conversation: ObjectId | None) -> set[tuple[str, ObjectId]]:
    """Versions that share a chunk share its episodes."""
    versions = objects.tree(conversation).values()
    return {
        entry for version in versions for entry in objects.tree(version).items() if entry[0] != OUTLINE_FILE
    }


def _episodes(
    objects: Objects, conversation: str, indexes: set[tuple[str, ObjectId]]
) -> Iterable[tuple[tuple[str, ...], Summary]]:
    for file, blob in sorted(indexes):
        for number, episode in enumerate(objects.node(blob, _Episodes).episodes):
            name = compound_id("episode", conversation, file, blob, str(number))[:24] + ".json"
            yield episode_path(name, episode.start), replace(episode, conversation=conversation)


def _edit(objects: Objects, node: ObjectId | None, changes: list[_Change], depth: int) -> ObjectId | None:
    children = {
        name: child for name, child in objects.tree(node).items() if name not in (NODE_FILE, DERIVER_FILE)
    }
    for name, group in groupby(changes, lambda change: change[0][depth]):
        below = list(group)
        if len(below[0][0]) > depth + 1:
            name, child = name + "/", _edit(objects, children.get(name + "/"), below, depth + 1)
        else:
            child = below[0][1]
        if child:
            children[name] = child
        else:
            children.pop(name, None)
    if not children:
        return None
    tree = children | {
        NODE_FILE: objects.write_node(combine(read_summary(objects, *c) for c in children.items()))
    }
    if depth == 0:
        tree[DERIVER_FILE] = objects.write_blob(b"%d\n" % DERIVER)
    return objects.write_tree(tree)
