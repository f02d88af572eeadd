import os
from contextlib import closing

import pytest

from lattice.commit.publish import publish
from lattice.git.repack import MAX_PACKS
from lattice.store.repository import Repository
from tests.support import say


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


@pytest.mark.posix("a call that syncs a folder")
def test_objects_are_synced_before_the_ref_moves(store, monkeypatch):
    steps, replace, fsync = [], os.replace, os.fsync
    monkeypatch.setattr(
        os,
        "replace",
        lambda a, b: (steps.append(str(b).rpartition("/")[2].rpartition(".")[2]), replace(a, b)),
    )
    monkeypatch.setattr(os, "fsync", lambda descriptor: (steps.append("sync"), fsync(descriptor)))
    say(store, "s1", "hello")
    assert "sync sync pack idx sync sync packed-refs sync" in " ".join(steps)
