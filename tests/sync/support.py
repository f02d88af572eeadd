"""Bulk, and ways to look inside stores and remotes."""

import random
import subprocess

import pytest

from tests.support import git

STATE = "refs/lattice/store"


def over(*transports):
    """Narrows the `url` fixture, for tests of code that SSH and HTTP share."""
    return pytest.mark.parametrize("url", transports, indirect=True)


def noise(seed, count):
    """Messages of 2 KB that do not compress away."""
    generator = random.Random(seed)
    return [str(generator.getrandbits(6600)) for _ in range(count)]


def tree(store):
    return git(store.path, "rev-parse", "HEAD^{tree}")


def refs(directory):
    return git(directory, "for-each-ref")


def objects(directory):
    return set(git(directory, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split())


def packs(directory):
    """Largest first."""
    return sorted((directory / "objects/pack").glob("*.pack"), key=lambda path: -path.stat().st_size)


def feed(directory, data, *arguments):
    command = ["git", f"--git-dir={directory}", *map(str, arguments)]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout.strip()


def flip(path, share=0.5):
    data = bytearray(path.read_bytes())
    data[int(len(data) * share)] ^= 0xFF
    path.chmod(0o600)
    path.write_bytes(data)


def loosen(directory):
    """Turns every packed object into a file of its own, and returns a way to find one by a revision."""
    for pack in packs(directory):
        data = pack.read_bytes()
        pack.unlink()
        pack.with_suffix(".idx").unlink()
        feed(directory, data, "unpack-objects", "-q")

    def path_of(revision):
        name = git(directory, "rev-parse", revision).decode().strip()
        return directory / "objects" / name[:2] / name[2:]

    return path_of
