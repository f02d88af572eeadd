from tests.cli.support import SIZE, Result
from tests.support import long_output


def test_an_old_result_expires(cli, store, monkeypatch):
    store.put(long_output("a"), tool="bash", session="s1", call="c1")
    monkeypatch.setenv("LATTICE_NOW", "2026-06-01T12:00:00Z")
    assert cli("gc --dry-run", hide=SIZE) == Result(
        stdout=(
            "artifact     c8b0add1e0 2026-03-02 <hidden> from bash (older than 30 days)\n"
            "Would remove 1 artifact, and free about <hidden>.\n"
        )
    )
    assert cli("gc", hide=SIZE) == Result(stdout="Removed 1 artifact, and freed <hidden>.\n")


def test_the_duration_is_wrong(cli, store):
    assert cli("gc --keep-within soon") == Result(
        stderr=(
            "error: retention.keep_within cannot be 'soon'.\n"
            "hint: It must be a duration such as 36h, 7d, 2w, 6m or 1y.\n"
        ),
        status=2,
    )
