"""The person's time zone, and a clock that is wrong."""

import json

import pytest

from lattice import InvalidArgument
from lattice.search.dates import find_dates
from lattice.system import clock
from tests.support import assert_sound, has, lattice, say

NEW_YORK = "EST5EDT,M3.2.0,M11.1.0"
SKIPS_MIDNIGHT = "AAA4BBB,M3.2.0/0,M11.1.0/0"


@pytest.fixture
def zone(monkeypatch):
    def use(name):
        patch.setenv("TZ", name)
        clock.reread_zone()

    with monkeypatch.context() as patch:
        yield use
    clock.reread_zone()


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [(NEW_YORK, "2026-03-08T05", "2026-03-09T04"), (SKIPS_MIDNIGHT, "2026-03-08T04", "2026-03-09T03")],
)
@pytest.mark.posix("rules for summer time in TZ")
def test_yesterday_is_the_persons_even_when_the_clocks_change(zone, name, start, end):
    zone(name)
    dated = find_dates("yesterday", clock.parse("2026-03-10T02:00:00Z"))  # The evening of the 9th there.
    assert [clock.iso(edge)[:13] for edge in dated.range] == [start, end]


def test_since_and_until_are_local_unless_they_name_a_zone(store, zone):
    say(store, "s1", "the osprey", day="2026-03-02")  # 09:00 UTC, which is 22:00 on the 1st at UTC-11.
    zone("SST11")
    for moment in ("2026-03-01", "20260301", "March 1 2026", "2026-03-01T22:00", "2026-03-02T09:00Z"):
        assert has(store, "osprey", since=moment, until=moment)
    for moment in ("2026-03-02", "2026-03-02T09:00"):
        assert not has(store, "osprey", since=moment, until=moment)
    assert has(store, "osprey", since="0001-01-01", until="9999-12-31")


def test_people_read_local_times_and_programs_utc(store):
    say(store, "s1", "the osprey", day="2026-03-02")
    name = store.ls()[0].id
    for arguments in (["ls"], ["search", "osprey"], ["show", name], ["show", name, "--limit", 999]):
        assert b"2026-03-01 22:00" in lattice(*arguments, TZ="SST11").stdout
    assert b"2026-03-01T22:00:00-11:00" in lattice("export", name, "--format", "markdown", TZ="SST11").stdout
    assert b"2026-03-02T09:00:00Z" in lattice("show", name, "--json", TZ="SST11").stdout


@pytest.mark.parametrize("now", ["9000-01-01", "2300-01-01", "1970-01-01", "1969-07-20", "0001-01-01"])
def test_a_wild_clock_stops_writing_but_not_reading(store, monkeypatch, now):
    store.put("the first heron")
    head = store.commit()
    with monkeypatch.context() as patch:
        patch.setenv("LATTICE_NOW", now)
        for change in (lambda: say(store, "s1", "a walrus"), store.gc, lambda: store.tag("v1")):
            with pytest.raises(InvalidArgument, match="LATTICE_NOW gives a time"):
                change()
        assert store.put("a walrus").content == "a walrus"
        assert store.search("first heron").results and store.status().artifacts == 1
    assert store.log()[0].id == head and not has(store, "walrus")
    assert_sound(store)


def test_inspect_counts_an_event_in_its_local_month(store):
    say(store, "s1", "still February in the far west", day="2026-03-01")
    timeline = json.loads(lattice("inspect", "--json", TZ="WWW12").stdout)["timeline"]
    assert [month["month"] for month in timeline] == ["2026-02"]
