import pytest

from lattice.search.dates import find_dates
from lattice.system import clock

NOW = clock.parse("2026-03-18T15:00:00Z")  # A Wednesday.


@pytest.mark.parametrize(
    ("words", "first", "end"),
    [
        ("on 2026-01-05", "2026-01-05", "2026-01-06"),
        ("on 5th January, 2025", "2025-01-05", "2025-01-06"),
        ("on Dec 24", "2025-12-24", "2025-12-25"),
        ("in June 2024", "2024-06-01", "2024-07-01"),
        ("in May", "2025-05-01", "2025-06-01"),
        ("on 3 may", "2025-05-03", "2025-05-04"),
        ("3 May", "2025-05-03", "2025-05-04"),
        ("in 2025", "2025-01-01", "2026-01-01"),
        ("yesterday", "2026-03-17", "2026-03-18"),
        ("昨天", "2026-03-17", "2026-03-18"),
        ("last week", "2026-03-09", "2026-03-16"),
        ("last weekend", "2026-03-14", "2026-03-16"),
        ("last month", "2026-02-01", "2026-03-01"),
        ("last Wednesday", "2026-03-11", "2026-03-12"),
        ("three days ago", "2026-03-15", "2026-03-16"),
        ("2 weeks ago", "2026-03-01", "2026-03-08"),
        ("in the last 3 days", "2026-03-15", "2026-03-19"),
        ("since February", "2026-02-01", "2026-03-19"),
        ("before March 2026", "1970-01-01", "2026-03-01"),
    ],
)
def test_ranges(words, first, end):
    dated = find_dates(f"what broke {words}?", NOW)
    assert [clock.iso(time)[:10] for time in dated.range] == [first, end]
    assert dated.rest.startswith("what broke")


@pytest.mark.parametrize(
    "question",
    [
        "may I retry", "port 2024", "logs/2026-01-05.txt", "the last day of it", "on 2026-13-45",
        "Step 3 may fail", "Step 3 May Fail", "this may break", "all 12 may time out", "the 2nd may hang",
        "may 3 workers share it", "one of 3 may fail",
    ],
)  # fmt: skip
def test_what_is_no_date(question):
    assert find_dates(question, NOW) is None
