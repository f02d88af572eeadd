"""A map from ids to git objects, fanned out so that changing one item writes a few small trees."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from objects_format.ids import content_id
from objects_format.layout import FAN_DEPTH, SUMS, decode_sums, encode_sums, fan_path


class Item(NamedTuple):
    """A git object and its BLAKE3 digest. Derived items have no digest."""

    object: ObjectId
    digest: str = ""


class FanoutTree:
    """An immutable view. With `folders` the items are trees; with `summed`, directories list digests."""

    def __init__(self, objects: Objects, root: ObjectId | None, *, folders: bool, summed: bool) -> None:
        self.root = root
        self._objects = objects
        self._suffix = "/" if folders else ""
        self._summed = summed

    def get(self, name: str) -> ObjectId | None:
        node = self.root
        for digit in fan_path(name):
            node = self._objects.tree(node).get(digit + "/")
        return self._objects.tree(node).get(name + self._suffix)

    def items(self) -> Iterator[tuple[str, ObjectId]]:
        """In the order of their ids."""
        return ((name, new) for name, _, new in self._diff(None, self.root, 0) if new)

    def changes_since(self, old: "FanoutTree") -> Iterator[tuple[str, ObjectId | None, ObjectId | None]]:
        """Each id that differs, with its old and new object. The cost follows the change."""
        return self._diff(old.root, self.root, 0)

    def _diff(
        self, old: ObjectId | None, new: ObjectId | None, depth: int
    ) -> Iterator[tuple[str, ObjectId | None, ObjectId | None]]:
        if old == new:
            return
        before, after = self._objects.tree(old), self._objects.tree(new)
        for name in sorted((before.keys() | after.keys()) - {SUMS}):
            if depth < FAN_DEPTH:
                yield from self._diff(before.get(name), after.get(name), depth + 1)
            elif before.get(name) != after.get(name):
                yield name.rstrip("/"), before.get(name), after.get(name)

    def digest(self) -> str | None:
        return content_id(self._objects.blob(self._objects.entry(self.root, SUMS))) if self.root else None

    def edit(self, changes: Mapping[str, Item | None]) -> ObjectId | None:
        """Writes the shelf with these items set, or removed where None, and returns its root."""
        if not changes:
            return self.root
        edited = self._edit(self.root, sorted(changes.items()), 0)
        return edited.object if edited else None

    def _edit(self, node: ObjectId | None, changes: list[tuple[str, Item | None]], depth: int) -> Item | None:
        tree = dict(self._objects.tree(node))
        sums = decode_sums(self._objects.blob(tree.pop(SUMS))) if SUMS in tree else {}
        suffix = "/" if depth < FAN_DEPTH else self._suffix
        if depth < FAN_DEPTH:
            groups = groupby(changes, lambda change: fan_path(change[0])[depth])
            changes = [
                (digit, self._edit(tree.get(digit + "/"), list(group), depth + 1)) for digit, group in groups
            ]
        for name, item in changes:
            if item:
                tree[name + suffix], sums[name] = item
            else:
                tree.pop(name + suffix, None)
                sums.pop(name, None)
        return self._write(tree, sums) if tree else None

    def _write(self, tree: dict[str, ObjectId], sums: dict[str, str]) -> Item:
        if not self._summed:
            return Item(self._objects.write_tree(tree))
        listing = encode_sums(sums)
        return Item(
            self._objects.write_tree({**tree, SUMS: self._objects.write_blob(listing)}), content_id(listing)
        )
