"""Search results, grouped by session."""

from starlette.responses import Response

from lattice.api import KINDS, ROLES, Evidence
from lattice.web.visit import SESSION_FILTERS, Visit

_RESULTS = 20
_MOST_RESULTS = 500
_TOKENS_EACH = 150
_FILTERS = (*SESSION_FILTERS, "role", "kind", "tool", "conversation")


def results(visit: Visit) -> Response:
    query, limit = visit.get("q"), min(visit.number("n") or _RESULTS, _MOST_RESULTS)
    bundle = None
    sessions: dict[str, list[Evidence]] = {}
    if query.strip():
        bundle = visit.store.search(
            query,
            limit=limit,
            budget=limit * _TOKENS_EACH,
            phrase=bool(visit.get("phrase")),
            **visit.filters(_FILTERS),
        )
        for hit in bundle.results or bundle.nearest:
            sessions.setdefault(hit.conversation or hit.id, []).append(hit)
    has_more = bundle and len(bundle.results) + bundle.omitted >= limit and limit < _MOST_RESULTS
    return visit.render(
        "search.html",
        query=query,
        bundle=bundle,
        sessions=list(sessions.values()),
        next_limit=2 * limit if has_more else None,
        roles=ROLES,
        kinds=KINDS,
    )
