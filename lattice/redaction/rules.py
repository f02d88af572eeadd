"""One pass over the data for triggers, and a close look by the matching rule at each.

Raise `RULES_VERSION` whenever `spans` may give another answer for the same bytes.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from lattice.redaction import triggers
from lattice.redaction.markers import Span, before_marking, marked, merged
from lattice.redaction.patterns import Pattern
from lattice.redaction.providers import BY_PREFIX

_RESCANS = 4

Rule = Callable[[bytes, int, int], list[Span]]
"""Takes the data and the range of a trigger, and returns the secrets that the trigger points to."""


def spans(data: bytes) -> list[Span]:
    """The start, end and kind of everything that the rules would replace, in order."""
    if not (found := _scan(data)):
        return found
    # A marker can uncover a secret that was glued to the one it replaced. Left for later, that would
    # make a second cleaning differ from the first. The limit keeps contrived chains linear.
    for _ in range(_RESCANS):
        if not (uncovered := _scan(marked(data, found))):
            break
        found = merged([*found, *before_marking(uncovered, found)])
    return found


def triggered(lines: Sequence[bytes]) -> Iterator[int]:
    """The numbers of the lines in which `spans` may find something. One search costs less than many."""
    data, ends, position = b"".join(lines), list(accumulate(map(len, lines))), 0
    while trigger := triggers.ANY.search(data, position):
        number = bisect_right(ends, trigger.start())
        yield number
        position = ends[number]


def _scan(data: bytes) -> list[Span]:
    found: list[Span] = []
    position = 0
    while trigger := triggers.ANY.search(data, position):
        start, end = trigger.span()
        if found and found[-1][0] < start < found[-1][1]:
            position = found[-1][1]  # No secret is read again for each trigger within it.
        else:
            found += _rule_for(trigger.group())(data, start, end)
            position = start + 1  # Triggers overlap: a URL's user may be a token.
    # Of two that start together the later trigger knows better: `KEY=ghp_…` is a GitHub token.
    return merged(reversed(found)) if found else found


@lru_cache(maxsize=1024)
def _rule_for(trigger: bytes) -> Rule:
    # Imported here because hooks start a process for every tool result, and few hold a trigger.
    from lattice.redaction import assignments, http, private_keys, tokens

    if trigger in BY_PREFIX:
        return tokens.find
    rules = {
        triggers.URL: http.find_url_password,
        triggers.HEADER: http.find_header,
        triggers.CURL: http.find_curl_password,
        triggers.ARMOUR: private_keys.find,
    }
    return next((rule for source, rule in rules.items() if Pattern(source).covers(trigger)), assignments.find)
