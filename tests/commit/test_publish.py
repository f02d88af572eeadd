from contextlib import closing

import pytest

from lattice.commit.publish import publish
from lattice.git.repack import MAX_PACKS
from lattice.store.repository import Repository


@pytest.mark.parametrize("merge_packs", [True, False])
def test_small_packs_are_merged_unless_that_is_turned_off(store, merge_packs):
    with closing(Repository(store.path)) as repository, repository.write_lock():
        objects = repository.objects
        blobs = {}
        for number in range(MAX_PACKS + 1):
            with objects.writing() as pack:
                blobs[number] = objects.write_blob(b"%d" % number)
                publish(repository, pack, {}, merge_packs=merge_packs)
        assert len(objects.packs) == (1 if merge_packs else MAX_PACKS + 1)
        assert all(objects.blob(blob) == b"%d" % number for number, blob in blobs.items())
