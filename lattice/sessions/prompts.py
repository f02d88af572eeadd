"""Guesses from its wording how much a prompt matters to someone who takes over the work."""

import re

_SHORT = 120
_RULE = r"(?i)\b(?:never|always|must|avoid|instead|prefer|make sure|(?:do|should)(?: not|n['\u2019]t))\b"
_ANSWER = (
    r"(?i)\W*(?:ok\W+)?(?:let.?s )?"
    r"(?:yes|yeah|yep|sure|no|both|option|do (?:it|that|this|both|option|\d)|go (?:ahead|with|for)|\d+)\b"
)


def rank(prompt: str) -> int:
    """Returns 0 for a rule that may still hold, 1 for another request, and 2 for a few words."""
    typed = _typed_lines(prompt)
    return 0 if any(re.search(_RULE, line) for line in typed) else 1 if typed else 2


def is_pasted(prompt: str) -> bool:
    """Says whether a prompt is only some program's output, which is out of date once it is answered."""
    return len(prompt) > _SHORT and not _typed_lines(prompt)


def is_answer(prompt: str) -> bool:
    """Says whether a prompt, such as "yes, do 2", means nothing without what the agent said before it."""
    return len(prompt) <= _SHORT and re.match(_ANSWER, prompt) is not None


def _typed_lines(prompt: str) -> list[str]:
    """Returns those of the first and last lines that are prose. People paste in between."""
    lines = prompt.strip().splitlines()
    return [line for line in lines[:1] + lines[-1:] if _is_prose(line)]


def _is_prose(line: str) -> bool:
    """Tells a sentence from a command or its output, which are mostly signs, paths and numbers."""
    if not line.isascii() and sum(map(str.isalpha, line)) >= max(8, 0.8 * len(line)):
        return True  # Chinese and Japanese have no spaces.
    words = line.split()
    plain = sum(word.strip('.,?!()"`').replace("'", "").isalpha() for word in words)
    return len(words) >= 4 and plain >= 0.6 * len(words)
