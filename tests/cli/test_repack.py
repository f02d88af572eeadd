from unittest import mock

from tests.removal.support import printed
from tests.support import long_output, say


def test_repack_says_what_it_freed(store):
    turns = [long_output(f"turn{n}", lines=50) for n in range(8)]
    for count in range(1, 9):
        say(store, "s1", *turns[:count])
    assert printed(store, "repack").startswith("Repacked, and freed ")
    assert printed(store, "repack") == "Nothing was freed.\n"


def test_a_failure_in_the_background_is_kept_for_status(store):
    say(store, "s1", "the first heron")
    with mock.patch("lattice.git.superseded.plan_deltas", side_effect=OSError("the disk is on fire")):
        printed(store, "repack --background")
    assert "could not be repacked: the disk is on fire" in str(store.status().warnings)
