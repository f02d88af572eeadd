"""What makes a text a likelier answer, apart from the words that it shares with the question."""

from lattice.cache.occurrences import Occurrence
from lattice.search.parse import Question
from lattice.system import clock

# What a match is worth, against 1 for a match in a message.
THINKING_FACTOR = 0.7
TOOL_FACTOR = 0.6
INJECTED_FACTOR = 0.45
ASKED_FACTOR = 0.7
"""For all of these, if the query is a question: its answer is more often said than printed."""

IN_RANGE_FACTOR = 2.0
IN_RANGE_BONUS = 0.1
TOLD_LATER = 7 * clock.DAY
"""What happened on a day is often told in the days after it, which count in part."""
TOLD_LATER_SHARE = 0.6

SPEAKER_FACTOR = 1.5
ASKER_FACTOR = 2.0
PROMPT_FACTOR = 0.8
"""A prompt that matches a question mostly asks the same, and the reply has the answer."""
FACT_FACTOR = 1.5

FULL_LENGTH = 300
BREVITY_POWER = 0.1
"""A shorter reply more often announces a step than explains one."""
REPORT_LENGTH = 1600
REPORT_POWER = 0.15
"""A longer one touches on many subjects, and has more passages with which to match by chance."""
TYPED_LENGTH = 400
PASTED_POWER = 0.25
"""A longer message from the user is mostly something pasted."""


def with_priors(question: Question, found: Occurrence, score: float) -> float:
    dates = question.dates
    if dates and found.time is not None and dates[0] <= found.time < dates[1] + TOLD_LATER:
        share = 1 if found.time < dates[1] else TOLD_LATER_SHARE
        score += share * ((IN_RANGE_FACTOR - 1) * score + IN_RANGE_BONUS)
    if not found.is_prose:
        return score * output_factor(question, found.role, found.kind)
    if found.name and any(term.word in found.name.lower().split() for term in question.terms):
        score *= SPEAKER_FACTOR
    if found.role == "user" and question.is_about_asker:
        score *= ASKER_FACTOR
    elif found.role == "user" and question.is_asked and not found.name:
        score *= PROMPT_FACTOR
    # Someone declared it a fact of record, so its brevity is no fault.
    return score * (FACT_FACTOR if found.fact else _length_factor(found))


def output_factor(question: Question, role: str, kind: str) -> float:
    factor = INJECTED_FACTOR if role == "system" else THINKING_FACTOR if kind == "thinking" else TOOL_FACTOR
    return factor * ASKED_FACTOR if question.is_asked else factor


def _length_factor(found: Occurrence) -> float:
    if found.role == "user" and not found.name:
        return float((TYPED_LENGTH / max(found.length, TYPED_LENGTH)) ** PASTED_POWER)
    if found.length > REPORT_LENGTH:
        return float((REPORT_LENGTH / found.length) ** REPORT_POWER)
    return float(min(1, found.length / FULL_LENGTH) ** BREVITY_POWER)
