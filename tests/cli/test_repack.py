from tests.removal.support import printed
from tests.support import long_output, say


def test_repack_says_what_it_freed(store):
    turns = [long_output(f"turn{n}", lines=50) for n in range(8)]
    for count in range(1, 9):
        say(store, "s1", *turns[:count])
    assert printed(store, "repack").startswith("Repacked, and freed ")
    assert printed(store, "repack") == "The store is already packed.\n"
