from tests.cli.support import Result


def test_tags_are_made_listed_and_deleted(cli, chat):
    assert cli("tag v1") == Result(stdout="Tagged SNAPSHOT as v1.\n")
    assert cli("tag") == Result(stdout="v1  SNAPSHOT  2026-03-02 14:00  Add 2 events in 1 conversation\n")
    assert cli("tag -d v1") == Result(stdout="Deleted the tag v1, which named SNAPSHOT.\n")


def test_delete_has_no_name(cli, chat):
    assert cli("tag -d") == Result(stderr="error: --delete takes a tag's name and nothing else.\n", status=2)
