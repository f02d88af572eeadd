"""The list of rules, and the scan that applies them.

A rule has a trigger, which is a cheap pattern, and a function that looks closely wherever the trigger
matches. One search finds all triggers, so most data never meets a rule's function.

A released rule never changes, because conversation ids depend on what it replaces. To find more, add a
rule with a new `since` and raise `RULES_VERSION`.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import accumulate

from msgspec import Struct

from lattice.redaction import (
    assignments,
    commands,
    connections,
    cookies,
    http,
    phrases,
    private_keys,
    providers,
    secret_stores,
)
from lattice.redaction.markers import Span, before_marking, marked, merged
from lattice.redaction.patterns import Pattern

ID_RULES_VERSION = 2
"""The rules of release 1.0.0. Conversation ids are computed with these, whatever is added later."""

# Enough for secrets that are glued together, yet a contrived chain of them still takes linear time.
_SCANS_PER_VERSION = 5


class Rule(Struct, frozen=True):
    since: int
    """The first version of the rules that has this one."""
    trigger: Pattern
    find: Callable[[bytes, int, int], list[Span]]
    """Takes the data and the start and end of a trigger, and returns the secrets near it."""


# Where two triggers of one version match at the same place, the rule that is listed first applies.
RULES = [
    Rule(2, providers.TRIGGER, providers.find),
    Rule(2, http.URL_TRIGGER, http.find_url_password),
    Rule(2, assignments.TRIGGER, assignments.find),
    Rule(2, http.HEADER_TRIGGER, http.find_header),
    Rule(2, http.CURL_TRIGGER, http.find_curl_password),
    Rule(2, private_keys.TRIGGER, private_keys.find),
    Rule(3, commands.TRIGGER, commands.find),
    Rule(3, commands.PIPE_TRIGGER, commands.find_piped),
    Rule(3, phrases.TRIGGER, phrases.find),
    Rule(3, cookies.HEADER_TRIGGER, cookies.find_in_header),
    Rule(3, cookies.JAR_TRIGGER, cookies.find_in_jar),
    Rule(3, connections.PGPASS_TRIGGER, connections.find_in_pgpass),
    Rule(3, connections.GO_DSN_TRIGGER, connections.find_in_go_dsn),
    Rule(3, secret_stores.MEMBER_TRIGGER, secret_stores.find_in_member),
    Rule(3, secret_stores.VALUE_TRIGGER, secret_stores.find_nearest_value),
    Rule(3, secret_stores.KUBERNETES_TRIGGER, secret_stores.find_in_kubernetes),
    Rule(3, secret_stores.VAULT_TRIGGER, secret_stores.find_in_vault_json),
    Rule(3, secret_stores.VAULT_TABLE_TRIGGER, secret_stores.find_in_vault_table),
]
_VERSIONS = sorted({rule.since for rule in RULES})


def spans(data: bytes, version: int = _VERSIONS[-1]) -> list[Span]:
    """Return the start, end and kind of all that the rules up to `version` would replace, in order."""
    versions = [each for each in _VERSIONS if each <= version]
    if not _triggers(*versions).search(data):
        return []
    found: list[Span] = []
    # A marker can uncover a secret that was glued to the one it replaced, so scan until nothing is left.
    for _ in range(_SCANS_PER_VERSION * len(versions)):
        more = _scan_oldest_first(marked(data, found), versions)
        if not more:
            break
        found = merged([*found, *before_marking(more, found)])
    return found


def lines_with_secrets(lines: Sequence[bytes]) -> list[int]:
    """Return the indexes of the lines in which `spans` finds something.

    The lines are searched joined, and for the triggers of all versions at once, so each byte is read once.
    """
    data = b"".join(lines)
    line_starts = [0, *accumulate(map(len, lines))]
    numbers = []
    position = 0
    while trigger := _triggers(*_VERSIONS).search(data, position):
        start = trigger.start()
        number = bisect_right(line_starts, start) - 1
        if _finds_secret(lines[number], start - line_starts[number]):
            numbers.append(number)
            position = line_starts[number + 1]
        else:
            position = start + 1
    return numbers


def _finds_secret(data: bytes, start: int) -> bool:
    """Tell whether a rule of any version has a trigger at `start`, and finds something there."""
    for version in _VERSIONS:
        trigger = _triggers(version).match(data, start)
        if trigger and _rule_for(trigger.group(), version).find(data, start, trigger.end()):
            return True
    return False


def _scan_oldest_first(data: bytes, versions: list[int]) -> list[Span]:
    """Apply newer rules only once older ones find nothing.

    Rescanning what an older release stored then gives the same bytes as cleaning the original today.
    """
    for version in versions:
        if found := _scan(data, version):
            return found
    return []


def _scan(data: bytes, version: int, position: int = 0) -> list[Span]:
    """Apply the rules that `version` added, at each trigger from `position` on."""
    found: list[Span] = []
    secret_start = secret_end = 0
    while trigger := _triggers(version).search(data, position):
        start, end = trigger.span()
        if secret_start < start < secret_end:
            position = secret_end  # Reading a secret again for each trigger in it would be quadratic.
            continue
        if secrets := _rule_for(data[start:end], version).find(data, start, end):
            found += secrets
            secret_start, secret_end, _ = secrets[-1]
        position = start + 1  # Triggers overlap: a URL's user may be a token.
    # Of two spans that start together, the later trigger names the kind: `KEY=ghp_…` is a GitHub token.
    return merged(reversed(found))


@cache
def _triggers(*versions: int) -> Pattern:
    """Join the triggers of the rules that these versions added.

    With no capture group RE2 takes one step a byte, however many triggers there are.
    """
    return Pattern("|".join(rule.trigger.source for rule in RULES if rule.since in versions))


@lru_cache(maxsize=1024)
def _rule_for(trigger: bytes, version: int) -> Rule:
    return next(rule for rule in RULES if rule.since == version and rule.trigger.covers(trigger))
