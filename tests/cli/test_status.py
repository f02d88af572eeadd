from tests.cli.support import SIZE, Result


def test_each_fact_has_a_row(cli, store, chat):
    store.add_remote("backup", "git@example.com:team/memory.git")
    assert cli("status", hide=SIZE) == Result(
        stdout=(
            "Store      .lattice\n"
            "Snapshot   SNAPSHOT 2026-03-02 14:00\n"
            "Holds      2 events in 1 conversation\n"
            "Vault      0 artifacts, <hidden> of the <hidden> quota, 0 live leases\n"
            "On disk    <hidden>, and <hidden> of cache\n"
            "Only here  nothing\n"
            "Remote     backup: ahead by 1 snapshot; never synced\n"
        )
    )


def test_there_is_no_store(cli):
    assert cli("status") == Result(
        stderr=(
            "error: There is no store in HOME or above it.\n"
            "hint: Run `lattice init` here, or `lattice init --global`.\n"
        ),
        status=2,
    )
