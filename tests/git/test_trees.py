import pytest

from lattice.errors import StoreDamaged
from lattice.git.entries import BLOB, TREE
from lattice.git.links import links
from lattice.git.trees import decode_tree, encode_tree

ID = b"ab" * 20
RAW_ID = b"\xab" * 20


def test_a_tree_comes_back_as_it_was_encoded():
    tree = {"a.json": ID, "a/": ID, "é": ID}
    assert decode_tree(ID, encode_tree(tree)) == tree


@pytest.mark.parametrize("name", [b"", b"a/b", b"\xff"])
def test_an_entry_with_a_bad_name_is_refused_but_still_keeps_its_object_alive(name):
    data = b"100644 " + name + b"\0" + RAW_ID
    with pytest.raises(StoreDamaged):
        decode_tree(ID, data)
    assert links(TREE, data) == [(ID, BLOB)]


def test_bytes_between_entries_are_refused():
    entry = encode_tree({"a": ID})
    with pytest.raises(StoreDamaged):
        decode_tree(ID, entry + b"x" + entry)
