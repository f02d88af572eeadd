"""Keeps `summary/` in step with `index/`. Its shape follows from times, not from the order of adding."""

from collections.abc import Iterable
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from lattice.commit.episodes import combine
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.store.fanout import FanoutTree
from lattice.store.summaries import deriver_of, read_summary
from objects_format import codec
from objects_format.derived import DERIVER, Summary
from objects_format.ids import compound_id
from objects_format.layout import DERIVER_FILE, NODE_FILE, OUTLINE_FILE, episode_path

_Change = tuple[tuple[str, ...], bytes | None]
"""An episode's path, and its node or None if it goes. Encoded, since an import may hold very many."""


class _Node(Struct, frozen=True):
    object: ObjectId
    summary: Summary


class _Episodes(Struct):
    """The one field of a chunk's index that is needed here."""

    episodes: list[Summary] = []


def update_summary(
    objects: Objects, root: ObjectId | None, old: FanoutTree, new: FanoutTree
) -> ObjectId | None:
    """The summary of the index `new`, made from `root`, which summarises the index `old`."""
    if root and deriver_of(objects, root) != DERIVER:
        root, old = None, FanoutTree(objects, None, folders=True, summed=False)
    changes: list[_Change] = []
    for conversation, before, after in new.changes_since(old):
        were, are = _chunk_indexes(objects, before), _chunk_indexes(objects, after)
        changes += [(path, None) for path, _ in _episodes(objects, conversation, were - are)]
        changes += [(path, codec.encode(node)) for path, node in _episodes(objects, conversation, are - were)]
    if not changes:
        return root
    edited = _edit(objects, root, sorted(changes, key=lambda change: change[0]), 0)
    return edited.object if edited else None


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


def _edit(objects: Objects, node: ObjectId | None, changes: list[_Change], depth: int) -> _Node | None:
    before = {
        name: child for name, child in objects.tree(node).items() if name not in (NODE_FILE, DERIVER_FILE)
    }
    edited: dict[str, _Node | None] = {}
    for name, group in groupby(changes, lambda change: change[0][depth]):
        below = list(group)
        path, episode = below[0]
        if len(path) > depth + 1:
            edited[name + "/"] = _edit(objects, before.get(name + "/"), below, depth + 1)
        else:
            edited[name] = (
                _Node(objects.write_blob(episode), codec.decode(episode, Summary)) if episode else None
            )
    children = {n: _Node(c, read_summary(objects, n, c)) for n, c in before.items() if n not in edited}
    children |= {name: child for name, child in edited.items() if child}
    if not children:
        return None
    summary = combine(child.summary for child in children.values())
    tree = {name: child.object for name, child in children.items()} | {NODE_FILE: objects.write_node(summary)}
    if depth == 0:
        tree[DERIVER_FILE] = objects.write_blob(b"%d\n" % DERIVER)
    return _Node(objects.write_tree(tree), summary)
