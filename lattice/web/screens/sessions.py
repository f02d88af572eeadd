"""The list of sessions, and their stats. Both take the filters of `ls`."""

from itertools import groupby

from starlette.responses import Response

from lattice.api import GROUPINGS
from lattice.errors import InvalidArgument
from lattice.web.charts import columns
from lattice.web.rendering import day_name
from lattice.web.visit import Visit

_SESSIONS = 60
_TOP_ROWS = 10
_MEASURES = {
    "prompts": "prompts",
    "sessions": "sessions",
    "tool_calls": "tool calls",
    "input_tokens": "input tokens",
    "output_tokens": "output tokens",
    "cache_write_tokens": "cache writes",
    "cache_read_tokens": "cache reads",
}


def listing(visit: Visit) -> Response:
    filters, end = visit.filters(), visit.page * _SESSIONS
    listed = visit.store.sessions(limit=end + 1, **filters)
    sessions = listed.sessions
    days = groupby(visit.piece(sessions, _SESSIONS), lambda session: day_name(session.conversation.updated))
    # The strip is how a period is picked, so it shows every period.
    undated = {name: value for name, value in filters.items() if name not in ("since", "until")}
    stats = visit.store.stats("day", **undated)
    return visit.render(
        "sessions.html",
        days=[(day, list(group)) for day, group in days],
        has_more=len(sessions) > end,
        totals=stats.totals,
        projects=listed.folders,
        strip=columns(stats.rows, "prompts"),
    )


def stats(visit: Visit) -> Response:
    measure = visit.get("measure") or "prompts"
    if measure not in _MEASURES:
        raise InvalidArgument(f"There is no measure {measure!r}.", f"Choose from {', '.join(_MEASURES)}.")
    groups = {by: visit.store.stats(by, **visit.filters()) for by in GROUPINGS}
    days = groups.pop("day")
    return visit.render(
        "stats.html",
        measure=measure,
        measures=_MEASURES,
        totals=days.totals,
        chart=columns(days.rows, measure),
        groups=groups,
        top=_TOP_ROWS,
    )
