from tests.cli.support import SIZE, Result
from tests.support import git


def test_new_snapshots_are_sent_once(cli, store, home, chat):
    git(home / "hub.git", "init", "--bare")
    store.add_remote("origin", str(home / "hub.git"))
    assert cli("push", hide=SIZE) == Result(
        stdout="Pushed 1 snapshot (<hidden>) to origin, now at SNAPSHOT.\n"
    )
    assert cli("push") == Result(stdout="origin is up to date.\n")


def test_there_is_no_remote(cli, store):
    assert cli("push") == Result(
        stderr=(
            "error: There is no remote named origin.\nhint: Add one with `lattice remote add origin URL`.\n"
        ),
        status=2,
    )
