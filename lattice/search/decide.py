"""Stage 4: decides whether to answer at all, and with which of the ranked candidates."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.cache.occurrences import Filters, Occurrence, Occurrences
from lattice.cache.terms import is_unspaced
from lattice.search.candidates import Candidate, Ranking
from lattice.search.options import SearchOptions
from lattice.search.texts import Texts
from lattice.search.vocabulary import Term, has_term, idf
from lattice.text.passages import readable

_THRESHOLD = 0.33
"""With less confidence, a search abstains."""
_WEAKEST_SHOWN = 0.2
"""A result with less than this part of the best score is noise, unless the caller asks for everything."""
_CONSIDERED = 10
_LONE_WORD = 0.8
_ASSUMED_PASSAGES = 20
"""In a tiny store every word looks common. Rarity is judged as if it had this many passages more."""

# What a word that the store has never seen counts against it. A strange name means another subject;
# a strange ordinary word may be a paraphrase; a strange pair of CJK characters may span two words.
_UNKNOWN_NAME = 4.0
_UNKNOWN_WORD = 0.5
_UNKNOWN_PAIR = 0.25

_COMPARED_CHARACTERS = 200
"""How much of each line two copies of an output must share, since hosts cut long lines short."""


class Decision(Struct, frozen=True):
    """The candidates to show, best first. `reason` says in words why the search answered or abstained."""

    chosen: list[Candidate]
    abstained: bool
    confidence: float
    reason: str


def decide(cache: Cache, texts: Texts, ranking: Ranking, options: SearchOptions) -> Decision:
    """Abstains, or chooses up to `options.limit` candidates."""
    confidence = round(_confidence(ranking, len(cache.index)), 2)
    candidates = ranking.candidates
    if options.abstain and not options.phrase:
        candidates = [candidate for candidate in candidates if candidate.score >= _WEAKEST_SHOWN]
    if not candidates:
        return Decision([], abstained=True, confidence=confidence, reason="abstained: nothing matches")
    if options.abstain and confidence < _THRESHOLD:
        reason = f"abstained: too little of the question was found ({confidence} < {_THRESHOLD})"
        return Decision([], abstained=True, confidence=confidence, reason=reason)

    occurrences = cache.catalog.occurrences
    corrected = _with_corrections(occurrences, candidates, options.filters, add=not options.phrase)
    distinct = _without_copies(occurrences, texts, list(islice(corrected, options.limit_with_copies)))
    if options.phrase:
        reason = "answered: the phrase occurs"
    else:
        reason = f"answered with confidence {confidence} (abstains below {_THRESHOLD})"
    return Decision(distinct[: options.limit], abstained=False, confidence=confidence, reason=reason)


def _confidence(ranking: Ranking, passages: int) -> float:
    """Returns the largest part of the question, by rarity, that a good passage and its neighbours hold."""
    question, masks = ranking.question, ranking.term_masks
    if question is None or question.is_overview:
        return 1.0 if ranking.candidates else 0.0
    weights = [_weight(term, passages) for term in question.terms]
    ranked = [candidate.occurrence for candidate in ranking.candidates]
    masks_by_event = {found.event: masks.get(found.key, 0) for found in ranked if found.is_prose}
    best = 0.0
    for found in ranked[:_CONSIDERED]:
        event = found.event or 0
        mask = masks.get(found.key, 0) | masks_by_event.get(event - 1, 0) | masks_by_event.get(event + 1, 0)
        best = max(best, sum(weight for number, weight in enumerate(weights) if has_term(mask, number)))
    if not best:
        return 0.0
    share = best / sum(weights)
    if best in weights and len(weights) > 2:  # One word in common is too easily chance when more was asked.
        return share * _LONE_WORD
    return share


def _weight(term: Term, passages: int) -> float:
    """Returns what finding a term counts for, and so what missing it counts against."""
    rarity = term.weight * idf(min(sum(term.forms.values()), passages), passages + _ASSUMED_PASSAGES)
    if term.forms:
        return rarity
    if term.is_name:
        return rarity * _UNKNOWN_NAME
    return rarity * (_UNKNOWN_PAIR if is_unspaced(term.word) else _UNKNOWN_WORD)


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
