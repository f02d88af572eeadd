"""Reorders the best messages by their meaning: by the embedder's cosine, then by the reranker's verdict."""

import re

from msgspec import Struct

from lattice.search.candidates import Candidate, Channel, Matcher, best_first, varied
from lattice.search.parse import Question
from lattice.search.texts import Texts
from lattice.text.passages import readable, short_passage_at

# What each adds to a score, where the first stage's best is 1.
_PER_COSINE = 0.3
_PER_LOGIT = 0.06

_READ = 12
"""The reranker takes most of a second for so many passages."""
_FEWEST_WORDS = 3
"""A shorter query looks up a word or a name, and asks nothing that a passage could answer."""
_MARKUP = r"\]\([^)\s]*\)|[`*#|\[]+"
"""Markdown's marks and the targets of its links, which are many tokens and say little."""


class Reranked(Struct, frozen=True):
    """The new order. `best_logit` is the reranker's log odds for its best passage, if it read any."""

    candidates: list[Candidate]
    channels: list[Channel] = []
    best_logit: float | None = None


def rerank(
    texts: Texts, question: Question, ranked: list[Candidate], nearest: Matcher | None, reranker: str | None
) -> Reranked:
    """Takes candidates best first, with scores up to 1. `reranker` is the folder of a model."""
    if not _is_for_models(question):
        return Reranked(ranked)
    messages = [found for found in ranked if found.occurrence.is_prose]
    if nearest:
        cosines = {hit.key: hit.score for hit in nearest(len(messages), {found.key for found in messages})}
        messages = _raised(messages, {key: _PER_COSINE * cosine for key, cosine in cosines.items()})
    if not (reranker and messages):
        return Reranked(_in_their_places(ranked, messages))

    read = _judged(texts, question, messages[:_READ], reranker)
    best, worst = read[0].score, read[-1].score
    # The reranker likes one conversation's passages alike, and would fill the first places with them.
    messages = varied(_raised(messages, {found.key: _PER_LOGIT * (found.score - worst) for found in read}))
    return Reranked(_in_their_places(ranked, messages), [Channel("reranker", _PER_LOGIT, read)], best)


def _is_for_models(question: Question) -> bool:
    """Whether the models can help: they know only English, and cannot tell how alike two errors are."""
    return not question.is_pasted and sum(word.isascii() for word in question.text.split()) >= _FEWEST_WORDS


def _judged(texts: Texts, question: Question, messages: list[Candidate], reranker: str) -> list[Candidate]:
    """Returns the messages, best first, with the reranker's logits for scores."""
    from lattice.search.reranking.model import load_reranker  # It would add 4 ms to every search.

    passages = [readable(short_passage_at(texts.load(c.occurrence).text, c.start)) for c in messages]
    logits = load_reranker(reranker).logits(question.text, [re.sub(_MARKUP, " ", text) for text in passages])
    # Processors differ in a logit's last digits, which must not decide an order.
    pairs = zip(messages, logits, strict=True)
    return best_first(Candidate(c.occurrence, c.start, round(logit, 1)) for c, logit in pairs)


def _raised(messages: list[Candidate], gains: dict[int, float]) -> list[Candidate]:
    return best_first(Candidate(c.occurrence, c.start, c.score + gains.get(c.key, 0)) for c in messages)


def _in_their_places(ranked: list[Candidate], messages: list[Candidate]) -> list[Candidate]:
    """Refills the messages' places in `ranked` in their new order. Each place keeps its score.

    Other results stay where they are, since no model has judged them.
    """
    keys, next_best = {found.key for found in messages}, iter(messages)
    dealt = []
    for place in ranked:
        found = next(next_best) if place.key in keys else place
        dealt.append(Candidate(found.occurrence, found.start, place.score))
    return dealt
