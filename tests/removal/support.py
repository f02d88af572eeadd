"""What the tests of removal share."""

import os
from contextlib import closing, contextmanager
from unittest import mock

from click.testing import CliRunner

from lattice import Store
from lattice.cli.main import cli
from lattice.store.repository import Repository
from lattice.store.snapshots import walk
from tests.support import assert_sound, git

JANUARY, JUNE = "2026-01-01T00:00:00Z", "2026-06-01T00:00:00Z"
SECRET = "Quokka" + "Lantern5519Thistle"


def at(time):
    return mock.patch.dict(os.environ, LATTICE_NOW=time)


@contextmanager
def machine(home, name, hub=None, key=None):
    with Store.init(home / name) as store:
        if hub:
            store.add_remote("origin", str(hub), key=key)
        yield store


def opened(store):
    return closing(Repository(store.path))


def snapshot_ids(store):
    return [snapshot.id for snapshot in store.log()]


def conversation_of(store, phrase):
    return store.search(phrase, phrase=True).results[0].conversation


def tree(store, path=""):
    return git(store.path, "rev-parse", f"HEAD:{path}")


def files(store):
    """The bytes of all that a dry run or a refusal must leave alone."""
    paths = (path for path in store.path.rglob("*") if path.is_file() and path.suffix != ".flock")
    return {path: path.read_bytes() for path in paths if "cache" not in path.relative_to(store.path).parts}


def assert_invariants(store):
    """A tree has an artifact exactly if it has an observation of it, and the head holds all of history."""
    with opened(store) as repository:
        head = repository.contents(repository.head())
        for commit in walk(repository.objects, repository.refs.get("refs/heads/main")):
            contents = repository.contents(commit)
            observed = {observation.artifact for observation in contents.all_observations()}
            assert {name for name, _ in contents.artifacts.items()} == observed
            assert all(head.observations.get(name) for name, _ in contents.observations.items())
            assert all(head.conversations.get(name) for name, _ in contents.conversations.items())
        assert not repository.sweep_marker.exists()


def damage(store, name):
    """Flips a bit in the middle of an object's entry in its pack."""
    with opened(store) as repository:
        pack = next(pack for pack in repository.objects.packs if pack.offset(name) is not None)
        path, offset = pack.path, pack.offset(name) + len(dict(pack.entries())[name]) // 2
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


def format_of(store, snapshot="HEAD"):
    return int(git(store.path, "show", f"{snapshot}:format"))


def send(source, target, **options):
    source.push()
    return target.pull(**options)


def commit(store):
    return git(store.path, "rev-parse", "HEAD")


def assert_agree(first, second):
    """After one more round they have the very same commits, and another round changes nothing."""
    send(first, second, prune=True)
    assert commit(first) == commit(second) and not send(second, first).changed
    for store in (first, second):
        assert_sound(store)
        assert_invariants(store)


def printed(store, command):
    done = CliRunner().invoke(cli, ["--store", str(store.path), *command.split()])
    assert done.exit_code == 0, done.output
    return done.stdout
