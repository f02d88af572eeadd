from tests.cli.support import Result


def test_another_store_is_cloned(cli, chat):
    assert cli("clone .lattice ../copy") == Result(stdout="Cloned 1 conversation into ~/copy/.lattice.\n")


def test_the_remote_is_missing(cli):
    assert cli("clone nowhere.git copy") == Result(
        stderr=(
            "error: HOME/nowhere.git does not exist.\n"
            "hint: Check the path and that its disk is mounted, or make one with `git init --bare "
            "HOME/nowhere.git`.\n"
        ),
        status=1,
    )
