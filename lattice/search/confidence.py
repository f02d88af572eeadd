"""Says how well the best results bear on the question, from 0 to 1.

A large store has nearly every word somewhere, and some of any question's words together by chance. So what
counts is how much of the question stands in one place, against what a store of this size gives anyway.
"""

import math
from collections.abc import Iterator

from lattice.cache.terms import is_unspaced
from lattice.search.candidates import Candidate
from lattice.search.coverage import OWN, RELATED, levels
from lattice.search.messages import Messages
from lattice.search.outputs import Outputs
from lattice.search.parse import Question
from lattice.search.vocabulary import Term, idf

_CONSIDERED = 10

# The terms of the log odds, set on questions with and without an answer, from coding logs and chat.
_PER_SHARE = 12.8
_PER_RARE_WORD = 3.0
_PER_LOG_SIZE = -2.0
_INTERCEPT = -6.65
_PER_LOGIT = 0.5
_NEUTRAL_LOGIT = -1.0
_SIZES_FITTED = (500, 8000)
"""In passages of messages. A smaller or larger store counts as one of these."""

_ASSUMED_PASSAGES = 20
"""In a tiny store every word looks common. Rarity is judged as if it had this many passages more."""

# What a term counts for, against 1 if the passage itself has it.
_LEVEL_SHARES = {0: 0.0, RELATED: 0.5, OWN: 1.0}
_NEARBY_SHARE = 0.8
"""If it is elsewhere in the message, or in the one before or after."""
_PRINTED_SHARE = 0.6
"""If a question's word is only in a tool's output."""
_LONE_WORD = 0.8
"""One word in common is too easily chance when three or more were asked."""

# What a word that the store has never seen counts against it, if not 1. A strange name means another
# subject, but a strange pair of CJK characters may only span two words.
_UNKNOWN_NAME = 4.0
_UNKNOWN_PAIR = 0.25
_WITH_UNKNOWN_NAME = 0.7
"""What the rest of the question then counts for."""


def confidence(
    question: Question,
    ranked: list[Candidate],
    messages: Messages,
    outputs: Outputs,
    best_logit: float | None,
) -> float:
    """Returns the confidence, from 0 to 1. `best_logit` is the reranker's, which has read only messages."""
    evidence = max(_evidence(question, ranked, messages, outputs), default=0.0)
    if not evidence:
        return 0.0
    if any(term.is_name and not term.forms for term in question.terms):
        evidence *= _WITH_UNKNOWN_NAME
    if best_logit is not None and ranked[0].occurrence.is_prose:
        evidence += _PER_LOGIT * (best_logit - _NEUTRAL_LOGIT)
    least, most = _SIZES_FITTED
    size = min(max(question.message_passages, least), most) / least
    return 1 / (1 + math.exp(-(evidence + _PER_LOG_SIZE * math.log(size) + _INTERCEPT)))


def _evidence(
    question: Question, ranked: list[Candidate], messages: Messages, outputs: Outputs
) -> Iterator[float]:
    """Yields what each of the best candidates adds to the log odds."""
    terms = question.terms
    in_messages = _weights(terms, [term.stems for term in terms], question.message_passages)
    in_outputs = _weights(terms, [term.forms for term in terms], question.passages)
    masks = {found.occurrence.event: messages.masks.get(key, 0) for key, found in messages.candidates.items()}
    for found in ranked[:_CONSIDERED]:
        if found.key in outputs.words:
            held = [float(term.word in outputs.words[found.key]) for term in terms]
            yield _log_odds(held, in_outputs) * (_PRINTED_SHARE if question.is_asked else 1)
        else:
            event = found.occurrence.event or 0
            here = messages.passage_masks.get((found.key, found.start), 0)
            nearby = masks.get(event - 1, 0) | masks.get(event, 0) | masks.get(event + 1, 0)
            pairs = zip(levels(here, terms), levels(nearby, terms), strict=True)
            yield _log_odds(
                [max(_LEVEL_SHARES[a], _NEARBY_SHARE * _LEVEL_SHARES[b]) for a, b in pairs], in_messages
            )


def _log_odds(held: list[float], weights: list[float]) -> float:
    found = sum(share * weight for share, weight in zip(held, weights, strict=True))
    if not found:
        return 0.0
    is_lone = len(held) > 2 and sum(share > _LEVEL_SHARES[RELATED] for share in held) < 2
    return (_PER_SHARE * found / sum(weights) + _PER_RARE_WORD * found) * (_LONE_WORD if is_lone else 1)


def _weights(terms: list[Term], counts: list[dict[str, int]], passages: int) -> list[float]:
    """Returns each term's weight, by its rarity. The rarest possible word weighs 1."""
    size = passages + _ASSUMED_PASSAGES
    return [
        term.weight * _strangeness(term) * idf(min(sum(count.values()), passages), size) / idf(0, size)
        for term, count in zip(terms, counts, strict=True)
    ]


def _strangeness(term: Term) -> float:
    if term.forms:
        return 1.0
    return _UNKNOWN_NAME if term.is_name else _UNKNOWN_PAIR if is_unspaced(term.word) else 1.0
