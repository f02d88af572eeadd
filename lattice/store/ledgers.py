"""The removal list and the tags, each a parentless commit under a ref of its own."""

from collections.abc import Collection
from typing import TypeVar

from lattice.errors import StoreDamaged, StoreTooNew
from lattice.git.objects import Objects
from lattice.git.packs import COMMIT
from lattice.git.refs import ObjectId
from objects_format.commits import encode_commit
from objects_format.errors import FormatError, FormatTooNew
from objects_format.ledgers import GrowOnlySet

L = TypeVar("L", bound=GrowOnlySet)


def commit_tree(objects: Objects, commit: ObjectId) -> ObjectId:
    """The tree of any commit, a snapshot or not."""
    return objects.read_as(COMMIT, commit)[len(b"tree ") :][:40]


def read_ledger(objects: Objects, tree: ObjectId | None, kind: type[L], only: Collection[str] = ()) -> L:
    """With `only`, entries of other kinds are left out; a kind that is unknown is still refused."""
    blobs = {
        name: objects.blob(blob) if not only or name in only else b""
        for name, blob in objects.tree(tree).items()
    }
    try:
        return kind.from_blobs(blobs)
    except FormatTooNew as error:
        raise StoreTooNew(f"In the {kind.__name__.lower()}, {error}.") from error
    except FormatError as error:
        raise StoreDamaged(f"An entry of the {kind.__name__.lower()} is {error}.") from error


def write_ledger(objects: Objects, ledger: GrowOnlySet) -> ObjectId | None:
    """The ledger's tree, or None if it is empty."""
    tree = {name: objects.write_blob(data) for name, data in ledger.to_blobs().items()}
    return objects.write_tree(tree) if tree else None


def write_ledger_commit(objects: Objects, ledger: GrowOnlySet) -> ObjectId | None:
    tree = write_ledger(objects, ledger)
    return objects.write(COMMIT, encode_ledger_commit(type(ledger), tree)) if tree else None


def encode_ledger_commit(kind: type[GrowOnlySet], tree: ObjectId) -> bytes:
    """It follows from the tree alone, so it is the same on every machine."""
    return encode_commit(tree, (), 0, f"{kind.__name__}\n")
