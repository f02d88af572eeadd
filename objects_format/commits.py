"""A snapshot as the bytes of a git commit."""

import re

from msgspec import Struct

from objects_format.errors import FormatError

_COMMIT = (
    r"tree (?P<tree>[0-9a-f]{40})\n(?P<parents>(?:parent [0-9a-f]{40}\n)*)"
    r"author [^\n]*\ncommitter [^\n]*> (?P<seconds>\d{1,11}) [+-]\d{4}\n(?:[^\n]+\n)*\n(?P<body>.*)"
)
_TRAILER = r"^Lattice-([A-Za-z]+): (.*)$"
_ID = r"[0-9a-f]{64}"


class Snapshot(Struct, frozen=True, kw_only=True):
    """What a snapshot's commit says.

    `root` is the BLAKE3 root of the content in `tree`. `tree` and `parents` are git ids. Hooks make
    `automatic` snapshots.
    """

    id: str
    root: str
    tree: bytes
    parents: tuple[bytes, ...]
    time: int
    host: str
    message: str
    automatic: bool = False


def encode_commit(tree: bytes, parents: tuple[bytes, ...], time: int, message: str) -> bytes:
    """Returns the bytes of a git commit. The author is fixed, so every machine makes the same commit."""
    signature = b"lattice <lattice@localhost> %d +0000" % (time // 1000)
    headers = [
        b"tree " + tree,
        *(b"parent " + parent for parent in parents),
        b"author " + signature,
        b"committer " + signature,
    ]
    return b"\n".join(headers) + b"\n\n" + message.replace("\0", "").encode("utf-8", "replace")


def encode_snapshot(snapshot: Snapshot) -> bytes:
    """Returns the bytes of a snapshot's commit, whose message ends in `Lattice-` trailers."""
    trailers = {"Snapshot": snapshot.id, "Root": snapshot.root, "Host": snapshot.host}
    if snapshot.automatic:
        trailers["Automatic"] = "yes"
    footer = "".join(f"Lattice-{key}: {value}\n" for key, value in trailers.items())
    return encode_commit(snapshot.tree, snapshot.parents, snapshot.time, f"{snapshot.message}\n\n{footer}")


def decode_snapshot(data: bytes) -> Snapshot:
    """Reads a snapshot from the bytes of its commit, or raises `FormatError`."""
    commit = re.fullmatch(_COMMIT, data.decode("utf-8", "replace"), re.DOTALL | re.ASCII)
    if not commit:
        raise FormatError("it is not a well-formed commit")
    message, _, footer = commit["body"].rstrip("\n").rpartition("\n\n")
    trailers = dict(re.findall(_TRAILER, footer, re.MULTILINE))
    if not all(re.fullmatch(_ID, trailers.get(key, "")) for key in ("Snapshot", "Root")):
        raise FormatError("it lacks the Lattice-Snapshot and Lattice-Root trailers")
    return Snapshot(
        id=trailers["Snapshot"],
        root=trailers["Root"],
        tree=commit["tree"].encode(),
        parents=tuple(line.removeprefix(b"parent ") for line in commit["parents"].encode().splitlines()),
        time=int(commit["seconds"]) * 1000,
        host=trailers.get("Host", ""),
        message=message,
        automatic="Automatic" in trailers,
    )
