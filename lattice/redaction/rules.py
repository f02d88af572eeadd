"""One pass over the data for triggers, and a close look by the matching rule at each."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from lattice.redaction import assignments, http, private_keys, tokens
from lattice.redaction.markers import Span, merged
from lattice.redaction.patterns import Pattern

RULES_VERSION = 1
"""Raise this whenever `spans` may give another answer for the same bytes."""

Rule = Callable[[bytes, int, int], list[Span]]
"""Takes the data and the range of a trigger, and returns the secrets that the trigger points to."""

_CONTEXT_RULES: list[tuple[Pattern, Rule]] = [
    (Pattern(http.URL_TRIGGER), http.find_url_password),
    (Pattern(assignments.TRIGGER), assignments.find),
    (Pattern(http.HEADER_TRIGGER), http.find_header),
    (Pattern(http.CURL_TRIGGER), http.find_curl_password),
    (Pattern(private_keys.TRIGGER), private_keys.find),
]
# Without capture groups RE2 stays on its DFA, whose speed does not depend on the number of triggers.
_TRIGGERS = Pattern("|".join([tokens.TRIGGER, *(trigger.source for trigger, _ in _CONTEXT_RULES)]))


def spans(data: bytes) -> list[Span]:
    """The start, end and kind of everything that the rules would replace, in order."""
    return merged(_scan(data))


def _scan(data: bytes) -> Iterator[Span]:
    position = 0
    covered = range(0)
    while trigger := _TRIGGERS.search(data, position):
        start, end = trigger.span()
        position = start + 1  # Triggers overlap: a URL's user may be a token.
        if start in covered and start > covered.start:
            position = covered.stop
            continue
        found = _rule_for(trigger.group())(data, start, end)
        yield from found
        if found:
            covered = range(*found[-1][:2])


@lru_cache(maxsize=1024)
def _rule_for(trigger: bytes) -> Rule:
    if trigger in tokens.PREFIXES:
        return tokens.find
    return next(rule for pattern, rule in _CONTEXT_RULES if pattern.covers(trigger))
