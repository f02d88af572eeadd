"""Dates as people put them in a question, read in their own time zone."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta

from msgspec import Struct

from lattice.cache.parsed import TimeRange
from lattice.system import clock

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_SHORT_MONTHS = ["sept", *(name[:3] for name in _MONTHS)]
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

_MONTH = rf"(?P<month>{'|'.join(_MONTHS + _SHORT_MONTHS)})\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join([*_VAGUE_NUMBERS, *_NUMBERS])})"
_UNIT = r"(?P<unit>day|week|month|year)"

_Days = tuple[date, date]
"""The first day, and the day after the last."""
_Fields = dict[str, str]


class Dated(Struct, frozen=True):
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
    """Returns the day, month or year named. With no year, it is the latest such date that has begun."""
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
    """Reads "3 weeks ago". People round, so the range reaches half a unit to either side."""
    unit = _UNIT_DAYS[fields["unit"]]
    return _span(today - timedelta(_count(fields) * unit + unit // 2), unit // 2 * 2 + 1)


def _past(fields: _Fields, today: date) -> _Days:
    """Reads "the past 3 days", or "recently" as two weeks."""
    days = _count(fields) * _UNIT_DAYS[fields["unit"]] if "unit" in fields else 14
    return _span(today - timedelta(days), days + 1)


def _period(fields: _Fields, today: date) -> _Days:
    """Reads "this week", "last month" and their like."""
    back = 1 if fields["which"] == "last" else 0
    weekends_back = 1 if back or today.weekday() < 5 else 0
    monday = today - timedelta(today.weekday())
    return {
        "week": _span(monday - timedelta(7 * back), 7),
        "weekend": _span(monday + timedelta(5 - 7 * weekends_back), 2),
        "month": _month(today.year, today.month - back),
        "year": (date(today.year - back, 1, 1), date(today.year - back + 1, 1, 1)),
    }[fields["unit"]]


def _weekday(fields: _Fields, today: date) -> _Days:
    return _span(today - timedelta((today.weekday() - _WEEKDAYS.index(fields["name"])) % 7 or 7), 1)


def _days_back(days: int) -> Callable[[_Fields, date], _Days]:
    return lambda _, today: _span(today - timedelta(days), 1)


class _Rule(Struct, frozen=True):
    """A way to name a period. Its pattern is compiled only if the question has a word in `cues`."""

    cues: str
    pattern: str
    read: Callable[[_Fields, date], _Days]


_ANY_MONTH = " ".join([*_MONTHS, *_SHORT_MONTHS])
_ANY_YEAR = "<year>"
_BEFORE_MONTH = "(?:in|during|last|this|of|early|late|mid|(?<=since )|(?<=before )|(?<=after ))"
_ALSO_WORDS = ("may", "march", "mar", "dec", "oct", "sep")
_COUNTED_THING = r"\b(?:step|line|item|test|case|option|version|phase|task|issue|stage|part|number) $|#$"
_DATE_LEAD = r"\b(?:on|in|during|since|until|after|before|from|last|early|late|mid)(?: the)? ?$"
_PAST = r"(?:past|the last|last(?= \S+ (?:day|week|month|year)s))"

# The most specific first.
_RULES = [
    _Rule(_ANY_YEAR, rf"{_YEAR}[-/](?P<month>[01]\d)(?:[-/](?P<day>[0-3]\d))?", _calendar),
    _Rule(_ANY_MONTH, rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
    _Rule(_ANY_MONTH, rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _calendar),
    _Rule(_ANY_MONTH, rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    _Rule(_ANY_MONTH, rf"{_BEFORE_MONTH} ?{_MONTH}", _calendar),
    _Rule("ago", rf"{_COUNT} {_UNIT}s? ago", _ago),
    _Rule("past last", rf"{_PAST} (?:{_COUNT} )?{_UNIT}s?(?! of)", _past),
    _Rule("last this", r"(?P<which>last|this) (?P<unit>weekend|week|month|year)(?! of)", _period),
    _Rule(" ".join(_WEEKDAYS), rf"(?:last|on) (?P<name>{'|'.join(_WEEKDAYS)})", _weekday),
    _Rule("yesterday", r"(?:the )?day before yesterday", _days_back(2)),
    _Rule("yesterday night", r"yesterday|last night", _days_back(1)),
    _Rule("today morning afternoon", r"today|this morning|this afternoon", _days_back(0)),
    _Rule("recently lately", r"recently|lately", _past),
    _Rule(_ANY_YEAR, rf"(?:in|during|of) {_YEAR}", _calendar),
]


def find_dates(question: str, now: int) -> Dated | None:
    """Returns the period that a question names, by the most specific rule that fits, or None."""
    for chinese, english in _CHINESE.items():
        question = question.replace(chinese, f" {english} ")
    today = clock.to_local(now).date()
    for rule, match in _matches(question):
        fields = {name: value.lower() for name, value in match.groupdict().items() if value}
        try:
            start, end = map(clock.start_of, rule.read(fields, today))
        except (ValueError, OverflowError):
            continue
        open_ranges = {
            "since": (start, now + clock.DAY),
            "after": (end, now + clock.DAY),
            "before": (0, start),
            "until": (0, end),
        }
        rest = f"{question[: match.start()]} {question[match.end() :]}"
        return Dated(open_ranges.get(fields.get("side", ""), (start, end)), match[0], rest)
    return None


def _matches(question: str) -> Iterator[tuple[_Rule, re.Match[str]]]:
    words = {_ANY_YEAR if word.isdigit() else word for word in re.findall(r"[a-z]+|\d{4}", question.lower())}
    for rule in _RULES:
        pattern = rf"(?<![\w./-])(?:(?P<side>since|after|before|until) )?(?:{rule.pattern})(?![\w/-])"
        if words.intersection(rule.cues.split()):
            found = re.finditer(pattern, question, re.IGNORECASE)
            yield from ((rule, match) for match in found if not _is_plain_words(match))


def _is_plain_words(match: re.Match[str]) -> bool:
    """Whether what looks like a month is another word, as in "step 3 may fail" or "this may work"."""
    fields = match.groupdict()
    month, before = fields.get("month") or "", match.string[: match.start()]
    if month.lower() not in _ALSO_WORDS or fields.get("year"):
        return False
    if re.search(_COUNTED_THING, before, re.IGNORECASE):
        return True
    lead = match.string[: match.start("day" if fields.get("day") else "month")].removesuffix(f"{month} ")
    ends_clause = not re.match(r" +\w", match.string[match.end() :])
    return not (
        month.istitle() or ends_clause or " of " in match[0] or re.search(_DATE_LEAD, lead, re.IGNORECASE)
    )
