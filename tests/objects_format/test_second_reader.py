"""A reader written from docs/format.md alone, on plain git, must agree with lattice."""

import json

from blake3 import blake3

from tests.support import canonical, git, say, write


def b3(data):
    return blake3(data).hexdigest()


def test_plain_git_and_blake3_recover_a_log_and_the_root(store):
    path = say(store, "s1", *(f"turn {n} " + "filler " * 3000 for n in range(30)))
    store.add(write(path.with_name("c.json"), canonical("c", {"role": "user", "content": "hello"})))
    store.put("some output")
    store.commit()

    def read(name):
        return git(store.path, "show", f"HEAD:{name}")

    def digest(folder, depth=0):
        listing = read(f"{folder}/B3SUMS")
        for listed, name in map(str.split, listing.decode().splitlines()):
            leaf = f"{folder}/{name}" + "/conversation.json" * folder.startswith("conversations")
            assert listed == (digest(f"{folder}/{name}", depth + 1) if depth < 3 else b3(read(leaf)))
        return b3(listing)

    root = b3(
        "".join(
            f"{digest(name)}  {name}\n" for name in ("artifacts", "conversations", "observations")
        ).encode()
    )
    assert f"Lattice-Root: {root}" in git(store.path, "log", "-1").decode()

    name = b3(b"12:conversation6:claude2:s1")
    folder = f"conversations/{'/'.join(name[:3])}/{name}"
    (version,) = json.loads(read(f"{folder}/conversation.json"))["versions"]
    manifest = read(f"{folder}/{version}/manifest.json")
    chunks = [read(f"{folder}/{version}/{n:06}") for n in range(len(json.loads(manifest)["chunks"]))]
    assert b3(manifest) == version and len(chunks) > 2
    assert list(map(b3, chunks)) == [chunk["id"] for chunk in json.loads(manifest)["chunks"]]
    assert b"".join(chunks) == path.read_bytes()
