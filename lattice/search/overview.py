"""Answers "what did we work on last week": each conversation of the period, by request and outcome."""

import math
from collections import defaultdict
from collections.abc import Iterable

from lattice.cache.build import Cache
from lattice.cache.occurrences import Filters, Occurrence
from lattice.search.candidates import Candidate, Channel, Ranking, best_first, within_dates
from lattice.search.options import SearchOptions
from lattice.search.parse import Question
from lattice.search.summary_tree import Descent, ScoredBranch, descend, messages_in

_SHORTEST_REQUEST = 20
"""In characters. "yes" and "go on" do not say what a conversation was about."""
_EPISODES_READ = 8
"""From either end of a conversation, to find a request or a reply."""


def overview(cache: Cache, question: Question, options: SearchOptions) -> Ranking:
    """Ranks every conversation's first request above any one's last reply, and busy conversations first."""
    assert question.dates is not None
    descent = descend(cache, question) if "tree" in options.channels else Descent()
    filters = within_dates(options.filters, question.dates)
    by_conversation: dict[str | None, list[ScoredBranch]] = defaultdict(list)
    for episode in sorted(descent.episodes, key=lambda episode: episode.branch.summary.start or 0):
        by_conversation[episode.branch.summary.conversation].append(episode)
    activity = {
        name: math.log1p(sum(e.score for e in episodes)) for name, episodes in by_conversation.items()
    }

    candidates: list[Candidate] = []
    requests = 0
    for name in sorted(activity, key=lambda name: -activity[name]):
        if requests >= options.limit:
            break
        score = (1 + activity[name] / max(activity.values())) / 2
        if request := _first_request(cache, by_conversation[name], filters):
            candidates.append(Candidate(request, 0, score))
            requests += 1
        if reply := _last_reply(cache, by_conversation[name], filters):
            candidates.append(Candidate(reply, 0, score / 2))
    return Ranking(
        candidates=best_first(candidates),
        spellings={},
        confidence=float(bool(candidates)),
        channels=[Channel("tree", 1.0, candidates)],
        steps=descent.steps,
        episodes=[episode.branch.path for episode in descent.episodes],
    )


def _first_request(cache: Cache, episodes: list[ScoredBranch], filters: Filters) -> Occurrence | None:
    requests = _said_by("user", cache, episodes[:_EPISODES_READ], filters)
    return min(requests, key=lambda request: request.length < _SHORTEST_REQUEST, default=None)


def _last_reply(cache: Cache, episodes: list[ScoredBranch], filters: Filters) -> Occurrence | None:
    for episode in reversed(episodes[-_EPISODES_READ:]):
        if replies := _said_by("assistant", cache, [episode], filters):
            return replies[-1]
    return None


def _said_by(role: str, cache: Cache, episodes: Iterable[ScoredBranch], filters: Filters) -> list[Occurrence]:
    messages = (message for episode in episodes for message in messages_in(cache, episode, filters))
    return [message for message in messages if message.role == role and not message.abandoned]
