from lattice import Store
from tests.cli.support import SIZE, Result
from tests.support import agent_log, git, has


def test_without_a_remote_it_only_imports(cli, store):
    agent_log(store, "s1", "Fix the gannet test.")
    printed = cli("sync")
    assert printed.status == 0 and has(store, "gannet")
    assert printed.stdout.endswith("There is no remote yet: see `lattice remote add --help`.\n")


def test_each_step_says_what_it_did(cli, store, home):
    git(home / "hub.git", "init", "--bare")
    store.add_remote("backup", str(home / "hub.git"))
    agent_log(store, "s1", "Fix the gannet test.")
    assert cli("sync", hide=SIZE).stdout.splitlines()[-2:] == [
        "backup is empty: nothing has been pushed to it.",
        "Pushed 1 snapshot (<hidden>) to backup, now at SNAPSHOT.",
    ]
    with Store.clone(str(home / "hub.git"), home / "desktop") as desktop:
        assert has(desktop, "gannet")


def test_it_does_not_guess_among_remotes(cli, store, home):
    for name in ("work", "attic"):
        git(home / name, "init", "--bare")
        store.add_remote(name, str(home / name))
    assert cli("sync") == Result(
        stderr=(
            "error: There are several remotes, and none is called origin.\nhint: Name one of attic, work.\n"
        ),
        status=2,
    )
