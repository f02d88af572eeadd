"""What the wording of a query says about the answer that it wants."""

import re

from lattice.cache.terms import stems, words_of


def _stems_of(words: str) -> frozenset[str]:
    return frozenset(stems(words.split()))


OVERVIEW_STEMS = _stems_of(
    "work happen discuss talk accomplish achieve summary summarize summarise recap overview session "
    "conversation go get thing anything tell give show list busy activity progress 我们 做了 什么"
)
"""These ask what went on; they are not its topic."""

ANSWER_STEMS = _stems_of("cause change decide decision fix happen reason wrong")
"""These say what sort of answer is wanted, and the answer seldom repeats them."""

VAGUE_STEMS = _stems_of(
    "take took make made get got go went use put give gave come came try end thing way something anything "
    "nothing everything someone people without instead rather really still enough good well"
)
"""These hold a sentence together, whatever it is about. In a log they can be rare, and still say little."""

FAILURE = (
    r"(?i)error|exception|\bfail|fatal|panic|cannot|can't|could not|unable to|undefined|denied|refused"
    r"|not found|no such|timed out|unexpected|invalid|segmentation fault|\bwarning:"
)

# A pattern is compiled only for a text that has one of its cues, since compiling all would slow each search.
_TELLING = (
    "say said ask asked tell told want wanted mention mentioned suggest suggested discuss discussed "
    "talk talked"
)
_FRAMING_CUES = {
    *_TELLING.split(),
    "regarding",
    "session",
    "conversation",
    "chat",
    "remind",
    "remember",
    "recall",
}
_FRAMING = (
    rf"(?i)\b(?:(?:I|we|you) (?:first |last |ever )?(?:{_TELLING.replace(' ', '|')})|regarding"
    r"|(?:session|conversation|chat) (?:where|when|that|in which|about)"
    r"|(?:which|what) (?:session|conversation)|remind me|do you (?:remember|recall))\b"
)
_BROAD_CUES = {"summarise", "summarize", "summary", "overview", "recap", "work", "worked", "working"}
_BROAD = r"(?i)\b(?:summari[sz]e|(?:summary|overview) of|recap|(?:we|I|you)(?: been)? work(?:ed|ing)? on)\b"
_ASKER = r"(?i)\b(?:did|have|had|was|am|do) I\b(?<!how do I)|\bI(?:'m|'ve| \w+ed| said| told)\b|\bmy\b"

_QUESTION_WORDS = {"why", "how", "what", "which", "who"}
_AUXILIARIES = {"did", "do", "does", "is", "are", "was", "were", "have", "has", "can", "should"}
_SUBJECTS = {"i", "we", "you", "it", "the", "there"}

_FRAME = r"Traceback \(|goroutine \d+ \[|\s+\S|at \S+ ?\(|#\d+ "
_INDENTED_ERROR = (
    r"(?i)(?!\s*(?:at |File |raise |throw )).*(?:error|exception|fail\w*|panic|fatal|\.\w+:\d+): "
)
_PRINTED_CUES = (":", "Error", "Exception", "ERROR", "FAIL", "FATAL")
_PRINTED = r"\S: +\S|\.\w{1,4}:\d|\w(?:Error|Exception)\b|\b(?:ERROR|FAIL|FAILED|FATAL)\b"


def without_framing(text: str) -> str:
    """Removes the words that only point at the past, as in "what did I say about"."""
    return re.sub(_FRAMING, " ", text) if _has_any(text, _FRAMING_CUES) else text


def without_frames(text: str) -> str:
    """Removes the frames of a stack trace, which many different errors share, unless that is all there is."""
    lines = [
        line for line in text.split("\n") if not re.match(_FRAME, line) or re.match(_INDENTED_ERROR, line)
    ]
    return "\n".join(lines) if any(re.search(FAILURE, line) for line in lines) else text


def is_broad(text: str) -> bool:
    """Whether it asks what went on, and not for one fact."""
    return _has_any(text, _BROAD_CUES) and bool(re.search(_BROAD, text))


def is_question(text: str) -> bool:
    first, second, *_ = *words_of(text), "", ""
    return (
        first in _QUESTION_WORDS
        or (first in ("when", "where") and second in _AUXILIARIES)
        or (first in _AUXILIARIES and second in _SUBJECTS)
        or text.rstrip().endswith(("?", "\uff1f"))
        or any(word in text for word in ("为什么", "怎么"))
    )


def is_asked(text: str) -> bool:
    """Whether it is a question or a recollection, and not keywords."""
    return is_question(text) or _has_any(text, {"we", "our"}) or "I" in text.split()


def is_about_asker(text: str) -> bool:
    return _has_any(text, {"i", "my"}) and bool(re.search(_ASKER, text))


def is_pasted(text: str) -> bool:
    """Whether it is or holds something that a program printed."""
    if text.strip().count("\n") > 1:
        return True
    return any(cue in text for cue in _PRINTED_CUES) and bool(
        re.search(_PRINTED, text) and re.search(FAILURE, text)
    )


def _has_any(text: str, words: set[str]) -> bool:
    return not words.isdisjoint(words_of(text))
