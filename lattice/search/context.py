"""Scores a message by what surrounds it. An answer seldom repeats the question: its turn does."""

from collections import defaultdict

from lattice.cache.occurrences import Filters, Occurrence, Occurrences
from lattice.search.candidates import Candidate, best_first
from lattice.search.messages import Messages

# Beside 1 for the message's own best passage.
TURN_WEIGHT = 0.8
"""For the share of the question that its whole turn has."""
NEARBY_WEIGHT = 0.7
"""For the share that the messages around it have."""
CONVERSATION_WEIGHT = 0.8
"""For the best passage of its conversation."""
WHOLE = 1 + TURN_WEIGHT + NEARBY_WEIGHT + CONVERSATION_WEIGHT

_FADING = [(distance, 0.7**distance) for distance in (1, 2, 3)]
"""What a message counts for, by its distance."""

# The part of its own score that a text lends.
NEIGHBOUR_SHARE = 0.1
"""To each of the two messages before it and the two after it."""
ANSWER_SHARE = 0.7
"""To the next message, if it asks something."""
CONCLUSION_SHARE = 0.3
"""From a prompt to the last reply of its turn."""
EXPLANATION_SHARE = 0.9
"""From a thought, call or output to the assistant's next message."""
_LENDERS = 30

ASSENT_FACTOR = 0.6
"""For the user's reply that has no word of the question. It is mostly "yes" or "go on"."""


def in_context(
    occurrences: Occurrences, messages: Messages, outputs: list[Candidate], filters: Filters
) -> list[Candidate]:
    """Returns the messages, and the neighbours of the best, with what their surroundings add."""
    found = list(messages.candidates.values())
    lent = _lent(occurrences, best_first(found)[:_LENDERS])
    explained = {output.occurrence.next_message: output.score for output in reversed(best_first(outputs))}
    unseen = {*lent, *filter(None, explained)} - {candidate.occurrence.event for candidate in found}
    asking = {c.occurrence.next_message for c in found if c.occurrence.asks and c.occurrence.role != "user"}
    # A prompt with no word of the question begins something else, unless it answers the assistant.
    others = occurrences.of_events(unseen, filters)
    found += [Candidate(at, 0, 0.0) for at in others if at.role != "user" or at.name or at.event in asking]

    surroundings = _Surroundings(messages)
    scored = []
    for candidate in found:
        at = candidate.occurrence
        score = candidate.score + surroundings.score(at) + lent.get(at.event or 0, 0)
        if at.role == "assistant":
            score += EXPLANATION_SHARE * WHOLE * explained.get(at.event, 0)
        elif not (candidate.score or at.name):
            score *= ASSENT_FACTOR
        scored.append(Candidate(at, candidate.start, score / WHOLE))
    return scored


def _lent(occurrences: Occurrences, lenders: list[Candidate]) -> dict[int, float]:
    """Returns the score that the best messages pass on to their neighbours and replies, by event id."""
    lent: dict[int, float] = defaultdict(float)
    prompts = {}
    for lender in lenders:
        at = lender.occurrence
        if at.is_prose and at.event is not None:
            for distance in (-2, -1, 1, 2):
                share = ANSWER_SHARE if distance == 1 and at.asks else NEIGHBOUR_SHARE
                lent[at.event + distance] += share * lender.score
            if at.role == "user":
                prompts[at.event] = lender.score
    for prompt, reply in occurrences.last_replies(prompts).items():
        lent[reply] += CONCLUSION_SHARE * prompts[prompt]
    return lent


class _Surroundings:
    """Scores how much of the question stands in a message's turn, neighbours and conversation."""

    def __init__(self, messages: Messages) -> None:
        self._shares = messages.coverage
        self._masks: dict[int | None, int] = {}
        self._turns: dict[object, int] = defaultdict(int)
        self._best: dict[str | None, float] = defaultdict(float)
        for key, candidate in messages.candidates.items():
            at = candidate.occurrence
            self._masks[at.event] = mask = messages.masks.get(key, 0)
            self._turns[at.prompt or at.conversation] |= mask
            if candidate.score > self._best[at.conversation]:
                self._best[at.conversation] = candidate.score

    def score(self, at: Occurrence) -> float:
        return (
            TURN_WEIGHT * self._shares[self._turns[at.prompt or at.conversation]]
            + NEARBY_WEIGHT * self._nearby(at.event or 0)
            + CONVERSATION_WEIGHT * self._best[at.conversation]
        )

    def _nearby(self, event: int) -> float:
        """Returns the share of the question around a message. A word counts where it is nearest."""
        mask_of, shares = self._masks.get, self._shares
        mask = mask_of(event, 0)
        share = shares[mask]
        for distance, weight in _FADING:
            wider = mask | mask_of(event - distance, 0) | mask_of(event + distance, 0)
            if wider != mask:
                share += weight * (shares[wider] - shares[mask])
                mask = wider
        return share
