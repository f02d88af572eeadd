from lattice import Store
from tests.cli.support import SIZE, Result
from tests.support import say


def test_new_snapshots_arrive_once(cli, store, home, chat):
    Store.clone(str(store.path), home / "copy").close()
    say(store, "s2", "Rename the flag.")
    assert cli("pull --store ../copy", hide=SIZE) == Result(
        stdout=("Pulled 1 snapshot (<hidden>) from origin, now at SNAPSHOT.\n 1 conversation added\n")
    )
    assert cli("pull --store ../copy") == Result(stdout="Already up to date.\n")


def test_there_is_no_remote(cli, store):
    assert cli("pull") == Result(
        stderr=(
            "error: There is no remote named origin.\nhint: Add one with `lattice remote add origin URL`.\n"
        ),
        status=2,
    )
