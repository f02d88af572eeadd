"""Git objects that are made for a transfer, and that the store does not keep."""

from lattice.git.entries import BLOB, COMMIT, TREE, encode_entry, object_id
from lattice.git.refs import ObjectId
from lattice.git.trees import Tree, encode_tree
from objects_format.commits import encode_commit


class NewObjects(dict[ObjectId, bytes]):
    """Pack entries by name. Each method adds an object, and returns its name."""

    def add(self, kind: int, data: bytes) -> ObjectId:
        name = object_id(kind, data)
        self[name] = encode_entry(kind, data)
        return name

    def blob(self, data: bytes) -> ObjectId:
        return self.add(BLOB, data)

    def tree(self, tree: Tree) -> ObjectId:
        return self.add(TREE, encode_tree(tree))

    def commit(
        self, tree: ObjectId, message: str, parent: ObjectId | None = None, seconds: int = 0
    ) -> ObjectId:
        return self.add(COMMIT, encode_commit(tree, (parent,) if parent else (), seconds * 1000, message))
