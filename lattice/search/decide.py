"""Decides whether to answer at all, and with which of the ranked candidates."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.cache.occurrences import Filters, Occurrence, Occurrences
from lattice.cache.tables.ids import message_number
from lattice.search.candidates import Candidate, Ranking
from lattice.search.options import SearchOptions
from lattice.search.texts import Texts
from lattice.text.passages import readable

_THRESHOLD = 0.33
"""With less confidence, a search abstains."""
_WEAKEST_SHOWN = 0.2
"""A result with less than this part of the best score is noise, unless the caller asks for everything."""
_NEAREST = 3
"""How many results an abstention offers as the nearest."""
_ABANDONED_FACTOR = 0.75
_ON_THE_SUBJECT = 0.3

_COMPARED_CHARACTERS = 200
"""How much of each line two copies of an output must share, since hosts cut long lines short."""


class Decision(Struct, frozen=True):
    """The candidates to show, best first. `reason` says in words why the search answered or abstained.

    If it abstained, they are only the nearest.
    """

    chosen: list[Candidate]
    abstained: bool
    confidence: float
    reason: str


def decide(cache: Cache, texts: Texts, ranking: Ranking, options: SearchOptions) -> Decision:
    """Abstains, or chooses up to `options.limit` candidates."""
    confidence = round(ranking.confidence, 2)
    candidates = ranking.candidates
    if options.abstain and not options.phrase:
        candidates = [candidate for candidate in candidates if candidate.score >= _WEAKEST_SHOWN]
    if not candidates:
        return Decision([], abstained=True, confidence=0.0, reason="abstained: nothing matches")
    candidates = _abandoned_lower(candidates)

    occurrences = cache.catalog.occurrences
    corrected = _with_corrections(occurrences, candidates, options.filters, add=not options.phrase)
    distinct = _without_copies(occurrences, texts, list(islice(corrected, options.limit_with_copies)))
    if options.abstain and confidence < _THRESHOLD:
        reason = f"abstained: too little of the question was found ({confidence} < {_THRESHOLD})"
        return Decision(
            distinct[: min(_NEAREST, options.limit)], abstained=True, confidence=confidence, reason=reason
        )
    if options.phrase:
        reason = "answered: the phrase occurs"
    else:
        reason = f"answered with confidence {confidence} (abstains below {_THRESHOLD})"
    return Decision(distinct[: options.limit], abstained=False, confidence=confidence, reason=reason)


def _abandoned_lower(ranked: list[Candidate]) -> list[Candidate]:
    """Moves down what the user rewound or edited away, and below whatever replaced it."""
    if not any(candidate.occurrence.abandoned for candidate in ranked):
        return ranked
    lowered = (replace(c, score=_abandoned_score(c, ranked)) if c.occurrence.abandoned else c for c in ranked)
    return sorted(lowered, key=lambda candidate: -candidate.score)


def _abandoned_score(undone: Candidate, ranked: list[Candidate]) -> float:
    """Returns an undone text's score, lowered to below that of the text which replaced it.

    That is the best match that stands later in its conversation, if it is on the same subject.
    """
    at = undone.occurrence
    later = (
        other.score
        for other in ranked
        if other.occurrence.conversation == at.conversation
        and not other.occurrence.abandoned
        and _position(other.occurrence) > _position(at)
        and other.score >= _ON_THE_SUBJECT * undone.score
    )
    return _ABANDONED_FACTOR * min(undone.score, next(later, undone.score))


def _position(at: Occurrence) -> int:
    """Returns how far into its log a text stands. Ids would order two versions by which was added first."""
    return message_number(at.next_message or 0)


def _with_corrections(
    occurrences: Occurrences, ranked: list[Candidate], filters: Filters, *, add: bool
) -> Iterator[Candidate]:
    """Marks each message that a newer one with its fact key supersedes, and puts that one before it.

    Without `add`, the newer message appears only if it matched too.
    """
    newest: dict[str, Occurrence | None] = {}
    given: set[int] = set()
    matched = {candidate.key: candidate for candidate in ranked}
    for candidate in ranked:
        fact, key = candidate.occurrence.fact, candidate.key
        if fact is not None and fact not in newest:
            newest[fact] = occurrences.newest_of_fact(fact)
        current = newest[fact] if fact is not None else None
        if current and current.key != key:
            is_due = (add or current.key in matched) and current.key not in given
            if is_due and occurrences.of_events([current.event or 0], filters):
                given.add(current.key)
                start = matched[current.key].start if current.key in matched else 0
                yield Candidate(current, start, candidate.score)
            candidate = replace(candidate, superseded_by=current)
        if key not in given:
            given.add(key)
            yield candidate


def _without_copies(occurrences: Occurrences, texts: Texts, ranked: list[Candidate]) -> list[Candidate]:
    """Makes one result of an archived output and its copy in a log, which may have line numbers or a note.

    The log's copy stays, since it has a file and a line to cite. It takes the better of the two ranks.
    """
    outputs = {c.key: c for c in ranked if c.occurrence.kind == "tool_result"}
    kept: dict[int, Candidate] = {}
    for candidate in ranked:
        if outputs and candidate.occurrence.kind == "artifact":
            keys = occurrences.in_same_session(candidate.key, outputs)
            copies = (c for key, c in outputs.items() if key in keys and _repeats(texts, c, candidate))
            candidate = replace(next(copies, candidate), score=candidate.score)
        kept.setdefault(candidate.key, candidate)
    return list(kept.values())


def _repeats(texts: Texts, output: Candidate, artifact: Candidate) -> bool:
    """Whether the output has every line of the artifact's matching passage, in order."""
    passage = texts.passage(artifact)
    text, position = readable(texts.load(output.occurrence).text), 0
    for line in passage.splitlines():
        wanted = line.strip()[:_COMPARED_CHARACTERS]
        position = text.find(wanted, position)
        if position < 0:
            return False
        position += len(wanted)
    return True
