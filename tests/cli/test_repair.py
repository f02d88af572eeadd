from tests.cli.support import Result


def test_a_lost_file_is_mended_once(cli, store, chat):
    (store.path / "HEAD").unlink()
    assert cli("repair") == Result(stdout="mended  Made git's HEAD again.\n")
    assert cli("repair") == Result(stdout="Nothing needs mending.\n")


def test_there_is_no_store(cli):
    assert cli("repair") == Result(
        stderr=(
            "error: There is no store in HOME or above it.\n"
            "hint: Run `lattice init` here, or `lattice init --global`.\n"
        ),
        status=2,
    )
