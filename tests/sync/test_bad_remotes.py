"""A remote's objects are checked before any ref moves."""

import zlib

import pytest

from lattice import Store
from lattice.errors import Declined, StoreTooNew
from lattice.system.files import remove_file
from objects_format.codec import encode
from objects_format.commits import encode_commit
from objects_format.grow_only_sets import Fingerprint, Tag
from tests.support import assert_sound, git, long_output, say
from tests.sync.support import STATE, feed, flip, loosen, objects, packs, refs


class Forger:
    """Edits the hub with plain git."""

    def __init__(self, hub):
        self.hub = hub

    def name(self, revision):
        return git(self.hub, "rev-parse", revision).strip()

    def write(self, kind, data):
        return feed(self.hub, data, "hash-object", "-w", "--literally", "--stdin", "-t", kind)

    def find(self, ending):
        paths = git(self.hub, "ls-tree", "-r", "--name-only", f"{STATE}^").decode().split()
        return next(path for path in paths if path.endswith(ending) or ending in path.split("/")[0])

    def edit(self, tree, parts, data, mode):
        listing = git(self.hub, "ls-tree", "-z", tree.decode()).split(b"\0")[:-1] if tree else []
        rows = {row.split(b"\t")[1]: row.split(b"\t")[0].split()[::2] for row in listing}
        name = parts[0].encode()
        if parts[1:]:
            rows[name] = b"40000", self.edit(rows.get(name, [None, None])[1], parts[1:], data, mode)
        else:
            rows[name] = mode, self.write("blob", data)
        order = sorted(rows, key=lambda entry: entry + b"/" * rows[entry][0].endswith(b"40000"))
        entries = (
            b"%s %s\0" % (rows[n][0].lstrip(b"0"), n) + bytes.fromhex(rows[n][1].decode()) for n in order
        )
        return self.write("tree", b"".join(entries))

    def set_state(self, tree, *parents):
        (self.hub / STATE).write_bytes(
            self.write("commit", encode_commit(tree, parents, 0, "State\n")) + b"\n"
        )

    def in_commit(self, old, new):
        commit = git(self.hub, "cat-file", "commit", f"{STATE}^").replace(old, new)
        self.set_state(self.name(f"{STATE}^{{tree}}"), self.write("commit", commit))

    def in_snapshot(self, path, data, mode=b"100644"):
        tree = self.name(f"{STATE}^^{{tree}}")
        self.in_commit(tree, self.edit(tree, path.split("/"), data, mode))

    def in_state(self, path, data):
        tree = self.edit(self.name(f"{STATE}^{{tree}}"), path.split("/"), data, b"100644")
        self.set_state(tree, self.name(f"{STATE}^"))

    def swap_file(self, ending, data):
        path = loosen(self.hub)(f"{STATE}^:{self.find(ending)}")
        remove_file(path)
        if data:
            path.write_bytes(zlib.compress(b"blob %d\0%s" % (len(data), data)))


DAMAGE = {
    "a flipped byte": lambda f: flip(packs(f.hub)[0]),
    "a missing object": lambda f: f.swap_file("000000", None),
    "an object under another's name": lambda f: f.swap_file("000000", b"something else"),
    "an altered chunk": lambda f: f.in_snapshot(f.find("000000"), b"{}\n"),
    "an altered artifact": lambda f: f.in_snapshot(f.find("artifacts"), b"forged"),
    "a node that does not decode": lambda f: f.in_snapshot(f.find("outline.json"), b"[oops"),
    "a parent directory": lambda f: f.in_snapshot("conversations/../x", b"x"),
    "a .git directory": lambda f: f.in_snapshot("summary/.git/config", b"x"),
    "a symbolic link": lambda f: f.in_snapshot("format", b"1\n", b"120000"),
    "a wrong root": lambda f: f.in_commit(b"Lattice-Root: ", b"Lattice-Root: " + b"0" * 64 + b"\nOld: "),
    "a commit that is no snapshot": lambda f: f.in_commit(b"Lattice-Snapshot", b"Other"),
    "a malformed author": lambda f: f.in_commit(b"author lattice <", b"author lattice <<"),
    "a stranger's ref": lambda f: f.set_state(f.edit(None, ["README"], b"hello", b"100644")),
    "a stray file in the state": lambda f: f.in_state("hooks/post-merge", b"x"),
    "a garbled ledger": lambda f: f.in_state("tags/created", b"not json\n"),
    "a tag that hides an id": lambda f: f.in_state("tags/created", encode(Tag("abcdef12", "0" * 64))),
    "a garbled fingerprint": lambda f: f.in_state(
        "removals/secrets", encode(Fingerprint(9, 0, "zz", "", ""))
    ),
}
NEWER = {
    "state": lambda f: f.in_state("format", b"3\n"),
    "snapshot": lambda f: f.in_snapshot("format", b"3\n"),
    "removal": lambda f: f.in_state("removals/shredded", b"{}\n"),
}
OVER_HTTP = ["a flipped byte", "a missing object", "an object under another's name", "a parent directory"]


@pytest.fixture
def forger(machine, hub):
    laptop = machine("laptop", hub)
    laptop.put(long_output("build", lines=50))
    say(laptop, "s", "hello")
    laptop.push()
    return Forger(hub)


def assert_refused(machine, url, home, error, words):
    desktop = machine("desktop", url)
    say(desktop, "own", "kept safe")
    before = refs(desktop.path), objects(desktop.path)
    for attempt in (desktop.pull, lambda: Store.clone(str(url), home / "clone")):
        with pytest.raises(error, match=words):
            attempt()
    assert (refs(desktop.path), objects(desktop.path)) == before and not (home / "clone").exists()
    with pytest.raises(Declined):
        desktop.push()


@pytest.mark.parametrize("damage", DAMAGE)
def test_nothing_is_taken_from_a_damaged_remote(machine, forger, hub, home, damage):
    DAMAGE[damage](forger)
    assert_refused(machine, hub, home, Declined, "The remote is damaged")


@pytest.mark.parametrize("damage", OVER_HTTP)
def test_nor_from_a_damaged_server(machine, forger, web, home, damage):
    DAMAGE[damage](forger)
    assert_refused(machine, f"{web.url}/hub.git", home, Declined, "damaged|corrupt|missing blob")


@pytest.mark.parametrize("part", NEWER)
def test_a_newer_format_asks_for_an_upgrade(machine, forger, hub, home, part):
    NEWER[part](forger)
    assert_refused(machine, hub, home, StoreTooNew, "upgrade lattice")


def test_the_forger_alone_does_no_harm(machine, forger, hub):
    forger.in_snapshot("format", b"1\n")
    forger.in_state("format", b"1\n")
    assert_sound(machine("clone", clone=hub))
