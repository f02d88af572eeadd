"""Dates as people put them in a question, read in UTC."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from lattice import clock
from lattice.cache.catalog import TimeRange

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_VAGUE_NUMBERS = {"a": 1, "an": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_CHINESE = {
    "今天": "today",
    "昨天": "yesterday",
    "上周": "last week",
    "本周": "this week",
    "这周": "this week",
    "上个月": "last month",
}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join([*_VAGUE_NUMBERS, *_NUMBERS])})"
_UNIT = r"(?P<unit>day|week|month|year)"

_Days = tuple[date, date]
_Fields = dict[str, str]


class Dated(NamedTuple):
    """The range that a question names, the words that named it, and the question without them."""

    range: TimeRange
    words: str
    rest: str


def _span(first: date, days: int) -> _Days:
    return first, first + timedelta(days)


def _month(year: int, month: int) -> _Days:
    year, month = year + (month - 1) // 12, (month - 1) % 12 + 1
    return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1)


def _calendar(fields: _Fields, today: date) -> _Days:
    """Without a year, the last such day or month that has begun."""
    name = fields.get("month", "")
    if not name:
        return date(int(fields["year"]), 1, 1), date(int(fields["year"]) + 1, 1, 1)
    month = int(name) if name.isdigit() else [known[:3] for known in _MONTHS].index(name[:3]) + 1
    day = int(fields.get("day", 1))
    year = int(fields.get("year", today.year - ((month, day) > (today.month, today.day))))
    first = date(year, month, day)
    return _span(first, 1) if "day" in fields else _month(year, month)


def _count(fields: _Fields) -> int:
    word = fields.get("count", "1")
    return int(word) if word.isdigit() else _VAGUE_NUMBERS.get(word) or _NUMBERS.index(word)


def _ago(fields: _Fields, today: date) -> _Days:
    """People round, so the range reaches half a unit to either side."""
    unit = _UNIT_DAYS[fields["unit"]]
    return _span(today - timedelta(_count(fields) * unit + unit // 2), unit // 2 * 2 + 1)


def _past(fields: _Fields, today: date) -> _Days:
    days = _count(fields) * _UNIT_DAYS[fields["unit"]] if "unit" in fields else 14
    return _span(today - timedelta(days), days + 1)


def _period(fields: _Fields, today: date) -> _Days:
    back, monday = int(fields["which"] == "last"), today - timedelta(today.weekday())
    return {
        "week": _span(monday - timedelta(7 * back), 7),
        "weekend": _span(monday + timedelta(5 - 7 * (back or today.weekday() < 5)), 2),
        "month": _month(today.year, today.month - back),
        "year": (date(today.year - back, 1, 1), date(today.year - back + 1, 1, 1)),
    }[fields["unit"]]


def _weekday(fields: _Fields, today: date) -> _Days:
    return _span(today - timedelta((today.weekday() - _WEEKDAYS.index(fields["name"])) % 7 or 7), 1)


def _days_back(days: int) -> Callable[[_Fields, date], _Days]:
    return lambda _, today: _span(today - timedelta(days), 1)


# The most specific first. A rule is compiled only when the question has one of its cue words.
_MONTH_CUES = tuple(name[:3] for name in _MONTHS)
_RULES: list[tuple[tuple[str, ...], str, Callable[[_Fields, date], _Days]]] = [
    (("19", "20"), rf"{_YEAR}[-/](?P<month>[01]\d)(?:[-/](?P<day>[0-3]\d))?", _calendar),
    (_MONTH_CUES, rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
    (_MONTH_CUES, rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _calendar),
    (_MONTH_CUES, rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (
        _MONTH_CUES,
        rf"(?:in|during|last|this|of|early|late|mid|(?<=since )|(?<=before )|(?<=after )) ?{_MONTH}",
        _calendar,
    ),
    (("ago",), rf"{_COUNT} {_UNIT}s? ago", _ago),
    (
        ("past", "last"),
        rf"(?:past|the last|last(?= \S+ (?:day|week|month|year)s)) (?:{_COUNT} )?{_UNIT}s?(?! of)",
        _past,
    ),
    (("last", "this"), r"(?P<which>last|this) (?P<unit>weekend|week|month|year)(?! of)", _period),
    (("last", "on"), rf"(?:last|on) (?P<name>{'|'.join(_WEEKDAYS)})", _weekday),
    (("yes",), r"(?:the )?day before yesterday", _days_back(2)),
    (("yes", "nig"), r"yesterday|last night", _days_back(1)),
    (("tod", "mor", "aft"), r"today|this morning|this afternoon", _days_back(0)),
    (("rec", "lat"), r"recently|lately", _past),
    (("19", "20"), rf"(?:in|during|of) {_YEAR}", _calendar),
]


def find_dates(question: str, now: int) -> Dated | None:
    for chinese, english in _CHINESE.items():
        question = question.replace(chinese, f" {english} ")
    today = clock.to_datetime(now).date()
    words = re.findall(r"\w+", question.lower())
    for cues, pattern, read in _RULES:
        cued = any(word.startswith(cues) for word in words)
        if match := cued and re.search(
            rf"(?<![\w./-])(?:(?P<side>since|after|before|until) )?(?:{pattern})(?![\w/-])", question, re.I
        ):
            fields = {name: value.lower() for name, value in match.groupdict().items() if value}
            try:
                start, end = (clock.parse(day.isoformat()) for day in read(fields, today))
            except (ValueError, OverflowError):
                continue
            sides = {
                "since": (start, now + clock.DAY),
                "after": (end, now + clock.DAY),
                "before": (0, start),
                "until": (0, end),
            }
            rest = f"{question[: match.start()]} {question[match.end() :]}"
            return Dated(sides.get(fields.get("side", ""), (start, end)), match[0], rest)
    return None
