import itertools

import pytest

from lattice.api import GROUPINGS
from lattice.cache.tables.counting import _reports
from lattice.cache.tables.replies import StoredReply
from lattice.system import clock
from tests.sessions.logs import Claude, codex, subagent, usage
from tests.support import say, write


def output_by(store, by, **filters):
    return {row.key: row.output_tokens for row in store.stats(by, **filters).rows}


def test_a_reply_on_several_lines_counts_once_at_its_largest(store):
    log = Claude().user("Go.").says("Looking.", **usage(3, reply="m1"))
    log.calls("Read", "x " * 200_000, file_path="a.py", message=usage(20, reply="m1"))
    log.calls("Bash", "ok", command="ls", message=usage(50, reply="m1"))
    log.says("Done.", **usage(7, "haiku", reply="m2")).save(store)
    totals = store.stats().totals
    assert (totals.prompts, totals.tool_calls, totals.output_tokens) == (1, 2, 57)
    assert (totals.input_tokens, totals.cache_write_tokens, totals.cache_read_tokens) == (20, 200, 2000)
    assert output_by(store, "model") == {"opus": 50, "haiku": 7}
    assert output_by(store, "tool") == {"Read": 50, "Bash": 0, None: 7}
    assert output_by(store, "project") == {"/srv/shop": 57}
    assert all(store.stats(by).totals == totals for by in GROUPINGS)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_what_a_fork_or_a_subagent_copies_counts_for_its_origin(store, order):
    logs = [
        Claude("origin").user("Go.").says("One.", **usage(5, reply="m1")),
        Claude("fork").user("Go.").says("One.", **usage(5, reply="m1")),
        subagent("a1b2c3d", "origin")
        .says("One.", **usage(8, reply="m1"))
        .says("Own.", **usage(100, reply="m3")),
    ]
    logs[1].user("Again.").says("Two.", **usage(20, reply="m2"))
    ids = {number: logs[number].save(store) for number in order}
    assert [store.activity(ids[number]).usage.output_tokens for number in range(3)] == [8, 20, 100]
    totals = store.stats().totals
    assert (totals.sessions, totals.conversations, totals.prompts, totals.output_tokens) == (2, 3, 2, 128)

    store.forget(ids[0])
    assert store.activity(ids[1]).usage.output_tokens == 25


def test_codex_totals_count_once_in_a_family_of_forks_but_not_between_strangers(store, home):
    store.add(write(home / "c.jsonl", codex("c", 5, 12, 40, day="2026-03-03", forked_from_id="b")))
    assert store.stats().totals.output_tokens == 40
    store.add(
        write(home / "a.jsonl", codex("a", 5)), write(home / "d.jsonl", codex("d", 5, day="2026-03-04"))
    )
    store.add(write(home / "b.jsonl", codex("b", 5, 12, day="2026-03-02", forked_from_id="a")))
    assert output_by(store, "day") == {"2026-03-01": 5, "2026-03-02": 7, "2026-03-03": 28, "2026-03-04": 5}
    assert output_by(store, "model") == {"gpt": 45}
    assert store.stats().totals.prompts == 4


def test_running_totals_become_what_each_added():
    rows = [StoredReply(0, None, None, key=n, is_running_total=True, output=n) for n in (5, 5, 12, 3)]
    assert [row.output for row in _reports(rows)] == [5, 0, 7, 3]


def test_a_period_counts_only_what_happened_in_it(store):
    log = Claude().user("Go.").says("One.", **usage(5, reply="m1")).says("Two.", **usage(7, reply="m2"))
    log.day = "2026-03-03"
    log.user("Go.").says("Three.", **usage(20, reply="m3")).save(store)
    Claude("s2", "2026-03-04").user("Go.").says("Four.", **usage(100, reply="m4")).save(store)
    assert output_by(store, "day", since="2026-03-02") == {"2026-03-03": 20, "2026-03-04": 100}
    assert output_by(store, "agent", until="2026-03-01T09:00:01Z") == {"claude": 5}
    assert store.stats(since="2026-03-05").rows == [] and store.stats(agent="pi").totals.output_tokens == 0


@pytest.mark.posix("SQLite to notice a change of TZ")
def test_days_are_local(store, monkeypatch):
    log = Claude().says("Late.", **usage(5, reply="m1")).says("Early.", **usage(7, reply="m2"))
    log.records[0]["timestamp"], log.records[1]["timestamp"] = "2026-03-01T18:14:59Z", "2026-03-01T18:15:00Z"
    log.save(store)
    assert output_by(store, "day") == {"2026-03-01": 12}
    monkeypatch.setenv("TZ", "NPT-5:45")
    clock.reread_zone()
    assert output_by(store, "day") == {"2026-03-01": 5, "2026-03-02": 7}


def test_a_grown_or_rewritten_log_counts_each_thing_once(store):
    log = Claude().user("Go.").says("One.", **usage(5, reply="m1")).user("Left.")
    log.says("Two.", **usage(7, reply="m2")).save(store)
    del log.records[2:]
    log.user("Right.").says("Three.", **usage(20, reply="m3")).save(store)
    totals = store.stats().totals
    assert (store.ls()[0].versions, totals.prompts, totals.output_tokens) == (2, 3, 32)


def test_a_log_without_tokens_still_counts(store):
    say(store, "s1", "Yes.", "Good.", "Yes.")
    (row,) = store.stats("model").rows
    assert (row.key, row.conversations, row.prompts, row.output_tokens) == (None, 1, 2, 0)
