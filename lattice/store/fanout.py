"""A map from ids to git objects, fanned out so that changing one item writes a few small trees."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.store.parts import find_content
from objects_format.ids import content_id
from objects_format.layout import FAN_DEPTH, SUMS, decode_sums, encode_sums, fan_path


class Item(NamedTuple):
    """A git object and its BLAKE3 digest. Derived items have no digest."""

    object: ObjectId
    digest: str = ""
    has_parts: bool = False


class ItemChange(NamedTuple):
    """An id whose object differs between two trees. None means that the tree lacks the id."""

    name: str
    old: ObjectId | None
    new: ObjectId | None


class FanoutTree:
    """An immutable map, stored under one directory level for each of an id's first hex digits.

    With `folders` the items are trees, and otherwise blobs or folders of parts. With `summed` each directory
    also lists the BLAKE3 digests of its entries.
    """

    def __init__(self, objects: Objects, root: ObjectId | None, *, folders: bool, summed: bool) -> None:
        self.root = root
        self._objects = objects
        self._suffix = "/" if folders else ""
        self._summed = summed

    def get(self, name: str) -> ObjectId | None:
        """Returns the object stored under an id, or None."""
        node = self.root
        for digit in fan_path(name):
            node = self._objects.tree(node).get(digit + "/")
        return find_content(self._objects.tree(node), name)

    def items(self) -> Iterator[tuple[str, ObjectId]]:
        """Yields each id with its object, in the order of the ids."""
        return ((name, new) for name, _, new in self._diff(None, self.root, 0) if new)

    def changes_since(self, old: "FanoutTree") -> Iterator[ItemChange]:
        """Yields each id whose object differs from that in `old`. Unchanged directories are not read."""
        return self._diff(old.root, self.root, 0)

    def _diff(self, old: ObjectId | None, new: ObjectId | None, depth: int) -> Iterator[ItemChange]:
        if old == new:
            return
        before = self._objects.tree(old)
        after = self._objects.tree(new)
        if depth == FAN_DEPTH:  # An item may be a blob on one side and a folder of parts on the other.
            before, after = ({name.rstrip("/"): item for name, item in t.items()} for t in (before, after))
        for name in sorted((before.keys() | after.keys()) - {SUMS}):
            if depth < FAN_DEPTH:
                yield from self._diff(before.get(name), after.get(name), depth + 1)
            elif before.get(name) != after.get(name):
                yield ItemChange(name, before.get(name), after.get(name))

    def digest(self) -> str | None:
        """Returns the BLAKE3 digest over all items, or None if there are none."""
        if self.root is None:
            return None
        return content_id(self._objects.blob(self._objects.entry(self.root, SUMS)))

    def edit(self, changes: Mapping[str, Item | None]) -> ObjectId | None:
        """Writes a new tree with these items set, or removed where None, and returns its root."""
        if not changes:
            return self.root
        edited = self._edit(self.root, sorted(changes.items()), 0)
        return edited.object if edited else None

    def _edit(self, node: ObjectId | None, changes: list[tuple[str, Item | None]], depth: int) -> Item | None:
        """Applies sorted changes to the directory `node`.

        Returns the new directory, or None if it is empty.
        """
        tree = dict(self._objects.tree(node))
        sums = decode_sums(self._objects.blob(tree.pop(SUMS))) if SUMS in tree else {}
        suffix = "/" if depth < FAN_DEPTH else self._suffix
        if depth < FAN_DEPTH:  # Above the items, what changes are the subdirectories that lead to them.
            groups = groupby(changes, lambda change: fan_path(change[0])[depth])
            changes = [
                (digit, self._edit(tree.get(digit + "/"), list(group), depth + 1)) for digit, group in groups
            ]
        for name, item in changes:
            tree.pop(name, None)
            tree.pop(f"{name}/", None)
            if item:
                tree[name + ("/" if item.has_parts else suffix)] = item.object
                sums[name] = item.digest
            else:
                sums.pop(name, None)
        return self._write(tree, sums) if tree else None

    def _write(self, tree: dict[str, ObjectId], sums: dict[str, str]) -> Item:
        if not self._summed:
            return Item(self._objects.write_tree(tree))
        listing = encode_sums(sums)
        return Item(
            self._objects.write_tree({**tree, SUMS: self._objects.write_blob(listing)}), content_id(listing)
        )
