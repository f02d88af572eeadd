import random

import pytest

from objects_format import FormatError, FormatTooNew, codec, conversation_id, layout
from objects_format.commits import Snapshot, decode_snapshot, encode_snapshot
from objects_format.content import ChunkRef, Manifest, surviving_versions
from objects_format.grow_only_sets import Removals, Tag, Tags


def survivors(versions):
    """Each version is a string, in which a letter is a record and a space ends a chunk."""
    manifests = {v: Manifest([ChunkRef(part, len(part), len(part)) for part in v.split()]) for v in versions}
    return surviving_versions(manifests, lambda chunk: set(chunk.id))


@pytest.mark.parametrize(
    ("versions", "kept"),
    [
        (["ab c", "ab cd"], ["ab cd"]),
        (["ab c", "ab d"], ["ab c", "ab d"]),
        (["ab", "aba"], ["aba"]),
        (["ba", "ab"], ["ab"]),
        (["aaaa", "ab"], ["ab"]),
        (["ab a", "ab c"], ["ab c"]),
    ],
)
def test_the_version_rule(versions, kept):
    assert survivors(versions) == kept


@pytest.mark.parametrize("seed", range(100))
def test_the_version_rule_loses_nothing_and_ignores_order(seed):
    rng = random.Random(seed)
    versions = ["a" + "".join(rng.choices("abcd ", k=rng.randrange(6))) for _ in range(5)]
    kept = survivors(versions)
    assert all(any(set(v) - {" "} <= set(other) for other in kept) for v in versions)
    assert survivors(survivors(versions[3:]) + survivors(versions[:3])) == kept


def test_the_parts_of_an_identity_cannot_run_together():
    assert conversation_id("pi", "ab", "c") != conversation_id("pi", "a", "bc")


def test_a_message_cannot_forge_a_trailer():
    message = f"Subject\n\nLattice-Snapshot: {'f' * 64}\nLattice-Automatic: yes"
    snapshot = Snapshot(
        id="1" * 64, root="2" * 64, tree=b"3" * 40, parents=(b"4" * 40,), time=5000, host="h", message=message
    )
    assert decode_snapshot(encode_snapshot(snapshot)) == snapshot


def test_too_new_is_told_from_damaged():
    with pytest.raises(FormatTooNew):
        layout.check_format(b"3\n")
    with pytest.raises(FormatTooNew):
        Removals.from_blobs({"shredded": b"{}\n"})
    for read in (lambda: layout.check_format(b"one"), lambda: codec.decode(b'{"chunks": 3}', Manifest)):
        with pytest.raises(FormatError) as raised:
            read()
        assert not isinstance(raised.value, FormatTooNew)


def test_tags_of_one_name_both_stay_and_a_deleted_one_stays_deleted():
    ours, theirs = Tag("v1", "a" * 64), Tag("v1", "b" * 64)
    merged = Tags(frozenset({ours})).union(Tags(frozenset({theirs})))
    assert Tags.from_blobs(merged.to_blobs()).live() == {"v1": ours, "v1-bbbbbbb": theirs}
    assert Tags(deleted=frozenset({ours})).union(merged).live() == {"v1": theirs}
