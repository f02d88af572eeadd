"""What the wording of a query says about the answer that it wants."""

import re

from lattice.cache.terms import stems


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

_FRAMING = (
    r"(?i)\b(?:(?:I|we|you) (?:first |last |ever )?"
    r"(?:say|said|ask|asked|tell|told|want|wanted|mention|mentioned|suggest|suggested|discuss|discussed"
    r"|talk|talked)|regarding"
    r"|(?:session|conversation|chat) (?:where|when|that|in which|about)"
    r"|(?:which|what) (?:session|conversation)"
    r"|remind me|do you (?:remember|recall))\b"
)
_BROAD = r"(?i)\b(?:summari[sz]e|(?:summary|overview) of|recap|(?:we|I|you)(?: been)? work(?:ed|ing)? on)\b"
_QUESTION = (
    r"(?i)^\s*(?:why|how|what|which|who|(?:when|where) (?:did|do|does|is|are|was|were|have|has)"
    r"|(?:did|do|does|is|are|was|were|have|has|can|should) (?:I|we|you|it|the|there))\b"
    r"|[?\uff1f]\s*$|为什么|怎么"
)
_ASKER = r"(?i)\b(?:did|have|had|was|am|do) I\b(?<!how do I)|\bI(?:'m|'ve| \w+ed| said| told)\b|\bmy\b"
_FRAME = r"Traceback \(|goroutine \d+ \[|\s+\S|at \S+ ?\(|#\d+ "
_INDENTED_ERROR = (
    r"(?i)(?!\s*(?:at |File |raise |throw )).*(?:error|exception|fail\w*|panic|fatal|\.\w+:\d+): "
)
_PRINTED = r"\S: +\S|\.\w{1,4}:\d|\w(?:Error|Exception)\b|\b(?:ERROR|FAIL|FAILED|FATAL)\b"


def without_framing(text: str) -> str:
    """Removes the words that only point at the past, as in "what did I say about"."""
    return re.sub(_FRAMING, " ", text)


def without_frames(text: str) -> str:
    """Removes the frames of a stack trace, which many different errors share, unless that is all there is."""
    lines = [
        line for line in text.split("\n") if not re.match(_FRAME, line) or re.match(_INDENTED_ERROR, line)
    ]
    return "\n".join(lines) if any(re.search(FAILURE, line) for line in lines) else text


def is_broad(text: str) -> bool:
    """Whether it asks what went on, and not for one fact."""
    return bool(re.search(_BROAD, text))


def is_question(text: str) -> bool:
    return bool(re.search(_QUESTION, text))


def is_asked(text: str) -> bool:
    """Whether it is a question or a recollection, and not keywords."""
    return is_question(text) or bool(re.search(r"\b(?:[Ww]e|[Oo]ur|I) ", text))


def is_about_asker(text: str) -> bool:
    return bool(re.search(_ASKER, text))


def is_pasted(text: str) -> bool:
    """Whether it is or holds something that a program printed."""
    return text.strip().count("\n") > 1 or bool(re.search(_PRINTED, text) and re.search(FAILURE, text))
