from tests.cli.support import Result


def test_remotes_are_added_listed_and_removed(cli, store):
    assert cli("remote add backup git@example.com:team/memory.git") == Result(
        stderr="warning: The host of backup can read everything that you push. "
        "To encrypt it, use --key FILE.\n"
    )
    assert cli("remote") == Result(stdout="backup  git@example.com:team/memory.git\n")
    assert cli("remote remove backup --json") == Result(stdout='{"remotes":[]}\n')


def test_the_remote_is_unknown(cli, store):
    assert cli("remote remove backup") == Result(
        stderr=(
            "error: There is no remote named backup.\nhint: Add one with `lattice remote add backup URL`.\n"
        ),
        status=2,
    )
