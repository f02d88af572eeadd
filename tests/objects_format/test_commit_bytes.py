"""Names in the code end up in a store's bytes, so a rename could change them unnoticed.

The expected values are those of release 1.0.0. Derived trees may improve, and are left out.
"""

import io

from tests.support import claude_log, git

EXPECTED = {
    "head": [
        "author lattice <lattice@localhost> 1772445600 +0000",
        "committer lattice <lattice@localhost> 1772445600 +0000",
        "",
        "Add 2 events in 1 conversation",
        "",
        "Lattice-Snapshot: 730d159122abf8f7f70f9416649126b137cabfea181d4856c15db8e8850aab9f",
        "Lattice-Root: 88920fb573ed8ef307754d3a2b43297838df37fe6eb537c28906a5276ca23fae",
        "Lattice-Host: laptop",
    ],
    "conversations": "1b6b6d915d7b5512680c2d6e39ee878243dfa818",
    "tags": "47ce32e9dee634d99b7da413a25bccafe1696c0e",
    "removals": [
        "author lattice <lattice@localhost> 0 +0000",
        "committer lattice <lattice@localhost> 0 +0000",
        "",
        "Removals",
    ],
}


def written_bytes(store):
    for session in ("kept", "dropped"):
        log = claude_log(session, f"Why is it {session}?", "For the test.")
        store.add(stream=io.BytesIO(log.encode()), redact=False)  # Or it would record the rules' version.
    store.tag("v1")
    store.forget(store.search("dropped", phrase=True).results[0].conversation)
    head = git(store.path, "cat-file", "commit", "HEAD").decode().splitlines()
    return {
        "head": [line for line in head if not line.startswith(("tree ", "parent "))],
        "conversations": git(store.path, "rev-parse", "HEAD:conversations").decode().strip(),
        "tags": git(store.path, "rev-parse", "refs/lattice/tags").decode().strip(),
        "removals": git(store.path, "cat-file", "commit", "refs/lattice/removals").decode().splitlines()[1:],
    }


def test_commits_have_the_bytes_that_the_first_release_wrote(store, monkeypatch):
    monkeypatch.setenv("LATTICE_NOW", "2026-03-02T10:00:00Z")
    assert written_bytes(store) == EXPECTED
