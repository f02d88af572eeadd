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


class _Change(Struct, frozen=True):
    """An episode to write at `path`, or None to delete it. It is kept encoded, as there may be very many."""

    path: tuple[str, ...]
    episode: bytes | None


class _Node(Struct, frozen=True):
    """A stored node of the summary tree: its git object and its summary."""

    object: ObjectId
    summary: Summary


class _Episodes(Struct):
    """The one field of a chunk's index that is needed here."""

    episodes: list[Summary] = []


def update_summary(
    objects: Objects, root: ObjectId | None, old: FanoutTree, new: FanoutTree
) -> ObjectId | None:
    """Writes the summary tree of the index `new`, by editing `root`, the summary tree of the index `old`."""
    if root and deriver_of(objects, root) != DERIVER:
        root = None  # Other code derived it, so it is built again from nothing.
        old = FanoutTree(objects, None, folders=True, summed=False)
    changes: list[_Change] = []
    for conversation, before, after in new.changes_since(old):
        old_chunks = _chunk_indexes(objects, before)
        new_chunks = _chunk_indexes(objects, after)
        for path, _ in _episodes(objects, conversation, old_chunks - new_chunks):
            changes.append(_Change(path, None))
        for path, episode in _episodes(objects, conversation, new_chunks - old_chunks):
            changes.append(_Change(path, codec.encode(episode)))
    if not changes:
        return root
    edited = _edit(objects, root, sorted(changes, key=lambda change: change.path), 0)
    return edited.object if edited else None


def _chunk_indexes(objects: Objects, conversation: ObjectId | None) -> set[tuple[str, ObjectId]]:
    """Returns the file name and blob of each chunk index of a conversation.

    It is a set, so versions that share a chunk share its episodes.
    """
    indexes: set[tuple[str, ObjectId]] = set()
    for version in objects.tree(conversation).values():
        indexes.update((file, blob) for file, blob in objects.tree(version).items() if file != OUTLINE_FILE)
    return indexes


def _episodes(
    objects: Objects, conversation: str, indexes: set[tuple[str, ObjectId]]
) -> Iterable[tuple[tuple[str, ...], Summary]]:
    """Yields each episode in these chunk indexes, with its path under `summary/`."""
    for file, blob in sorted(indexes):
        for number, episode in enumerate(objects.node(blob, _Episodes).episodes):
            name = compound_id("episode", conversation, file, blob, str(number))[:24] + ".json"
            yield episode_path(name, episode.start), replace(episode, conversation=conversation)


def _edit(objects: Objects, node: ObjectId | None, changes: list[_Change], depth: int) -> _Node | None:
    """Applies sorted changes to the directory `node` and summarises it again. Returns None if it is empty."""
    before = {
        name: child for name, child in objects.tree(node).items() if name not in (NODE_FILE, DERIVER_FILE)
    }
    edited: dict[str, _Node | None] = {}
    for name, group in groupby(changes, lambda change: change.path[depth]):
        below = list(group)
        episode = below[0].episode
        is_directory = len(below[0].path) > depth + 1
        if is_directory:
            edited[name + "/"] = _edit(objects, before.get(name + "/"), below, depth + 1)
        elif episode:
            edited[name] = _Node(objects.write_blob(episode), codec.decode(episode, Summary))
        else:
            edited[name] = None
    children = {
        name: _Node(child, read_summary(objects, name, child))
        for name, child in before.items()
        if name not in edited
    }
    children |= {name: child for name, child in edited.items() if child}
    if not children:
        return None
    summary = combine(child.summary for child in children.values())
    tree = {name: child.object for name, child in children.items()} | {NODE_FILE: objects.write_node(summary)}
    if depth == 0:
        tree[DERIVER_FILE] = objects.write_blob(b"%d\n" % DERIVER)
    return _Node(objects.write_tree(tree), summary)
