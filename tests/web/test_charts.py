from datetime import date
from types import SimpleNamespace

import pytest

from lattice.web.charts import columns


def chart(counts):
    return columns([SimpleNamespace(key=day, prompts=count) for day, count in counts.items()], "prompts")


def test_quiet_days_have_a_column_and_undated_counts_none():
    last = chart({"2026-03-01": 4, "2026-03-03": 1, None: 9})[-3:]
    assert [(each.first.day, each.count, each.height) for each in last] == [
        (1, 4, 1),
        (2, 0, 0),
        (3, 1, 0.25),
    ]
    assert chart({None: 9}) == []


@pytest.mark.parametrize("first", ["2025-10-03", "2024-02-29", "1970-01-01", "0001-01-01"])
def test_a_long_time_fits_and_loses_nothing(first):
    drawn = chart({first: 2, "2026-03-02": 3})
    assert len(drawn) <= 150
    assert (drawn[0].count, drawn[-1].count, drawn[-1].last) == (2, 3, date(2026, 3, 2))
    assert drawn[0].first <= date.fromisoformat(first) <= drawn[0].last
