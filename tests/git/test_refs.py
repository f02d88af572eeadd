import pytest

from lattice import StoreBusy
from lattice.git.refs import MAIN, TAGS, Refs


def test_refs_move_together_and_only_from_the_value_read(store):
    refs, one, two = Refs(store.path), b"1" * 40, b"2" * 40
    refs.update({MAIN: (None, one)})
    with pytest.raises(StoreBusy):
        refs.update({TAGS: (None, one), MAIN: (None, two)})
    assert (refs.get(MAIN), refs.get(TAGS)) == (one, None)
    (store.path / MAIN).write_bytes(two + b"\n")
    refs.update({MAIN: (two, one), TAGS: (None, two)})
    assert (refs.get(MAIN), refs.get(TAGS)) == (one, two)
