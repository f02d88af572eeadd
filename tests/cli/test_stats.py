from tests.cli.support import Result
from tests.sessions.logs import Claude, a_days_work, usage


def test_a_table_has_exact_numbers_and_on_a_terminal_bars(cli, store, monkeypatch):
    a_days_work().save(store)
    Claude("s2", "2026-03-02").user("Rename it.").says("Done.", **usage(300, reply="m")).save(store)
    assert cli("stats") == Result(
        stdout=(
            "DAY         SESSIONS  PROMPTS  INPUT  CACHED  OUTPUT\n"
            "2026-03-01         1        1    110   1,000   1,200\n"
            "2026-03-02         1        1    110   1,000     300\n"
            "total              2        2    220   2,000   1,500\n"
        )
    )
    monkeypatch.setattr("lattice.cli.output.width", lambda: 76)
    assert cli("stats") == Result(
        stdout=(
            "DAY         SESSIONS  PROMPTS  INPUT  CACHED  OUTPUT\n"
            "2026-03-01         1        1    110    1.0k    1.2k  ██████████████████████\n"
            "2026-03-02         1        1    110    1.0k     300  █████▌\n"
            "total              2        2    220    2.0k    1.5k\n"
        )
    )


def test_nothing_to_count(cli, store):
    assert cli("stats --by tool --branch main") == Result(stderr="No conversation passes these filters.\n")
