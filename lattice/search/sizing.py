"""Puts the excerpts into the bundle, and makes its JSON fit a size."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from lattice.search.excerpt import SHORTEST_EXCERPT, Excerpt
from lattice.search.results import Bundle
from lattice.text.tokens import estimate_tokens

_ECHOED_CHARACTERS = 200
"""How much of the query a reply repeats when it is short of room."""


def within_size(bundle: Bundle, excerpts: list[Excerpt], max_bytes: int | None) -> Bundle:
    """Returns the bundle with its results, shortened or left out until its JSON fits `max_bytes`.

    The bundle comes with no results, and with all that were chosen counted as `omitted`.
    """
    filled = _with_results(bundle, excerpts)
    if max_bytes is None or _size(filled) <= max_bytes:
        return filled
    bundle = replace(bundle, query=bundle.query[:_ECHOED_CHARACTERS])
    snippets = [shown.snippet for shown in excerpts]
    brief = [replace(snippet, evidence=replace(snippet.evidence, places=[])) for snippet in snippets]
    allowed = max((len(result.text.encode()) for result in filled.results), default=0)
    for count in range(min(len(excerpts), max_bytes // SHORTEST_EXCERPT), 0, -1):
        shortest = 2 * SHORTEST_EXCERPT if count > 1 else 1
        for longest in _shrinking(allowed, shortest):
            attempt = _with_results(
                bundle, [Excerpt(snippet, snippet.cut(longest)) for snippet in brief[:count]]
            )
            if _size(attempt) <= max_bytes:
                return attempt
    if bundle.trace is not None:
        return within_size(replace(bundle, trace=None), excerpts, max_bytes)
    return _bare(bundle, max_bytes)


def _shrinking(longest: int, shortest: int) -> Iterator[int]:
    yield longest
    while (longest := longest * 2 // 3) >= shortest:
        yield longest


def _with_results(bundle: Bundle, excerpts: list[Excerpt]) -> Bundle:
    results = [shown.evidence for shown in excerpts]
    filled = replace(
        bundle,
        tokens=estimate_tokens(sum(len(result.text.encode()) for result in results)),
        terms=sorted({word for shown in excerpts for word in shown.words()}),
    )
    if bundle.abstained:
        return replace(filled, nearest=results)
    return replace(filled, results=results, omitted=bundle.omitted - len(results))


def _bare(bundle: Bundle, max_bytes: int) -> Bundle:
    """Shrinks a bundle that has no room for any result, by its warnings and then the end of its query."""
    if _size(bundle) > max_bytes:
        bundle = replace(bundle, warnings=[])
    while _size(bundle) > max_bytes:
        bundle = replace(bundle, query=bundle.query[: len(bundle.query) // 2])
    return bundle


def _size(bundle: Bundle) -> int:
    return len(msgspec.json.encode(bundle)) + 1  # The command ends it with a newline.
