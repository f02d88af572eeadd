"""A conversation, a page at a time, with its outline and its handoff."""

from starlette.responses import PlainTextResponse, RedirectResponse, Response

from lattice.api import ConversationPage, Window
from lattice.errors import NameNotFound
from lattice.web.rendering import short
from lattice.web.visit import Visit

_MESSAGES = 100


def by_name(visit: Visit) -> Response:
    return _show(visit, visit.store.page(visit.name, visit.page, size=_MESSAGES))


def at_record(visit: Visit) -> Response:
    """Shows the page that has a record, or a tool output's receipt. An output without one is shown alone."""
    found = visit.store.show(visit.name, limit=1)
    if not isinstance(found, Window) or found.type == "conversation":
        raise NameNotFound(f"No record is named {visit.name!r}.")
    record = found.id if found.type == "record" else found.record
    if record is None:
        return RedirectResponse(visit.link(f"/r/{found.id}/text"), 303)
    return _show(visit, visit.store.page(record, size=_MESSAGES, prefer=visit.get("c")), record)


def outline(visit: Visit) -> Response:
    page = visit.store.page(visit.name, size=1)
    return visit.render("outline.html", page=page, prompts=visit.store.outline(visit.name))


def handoff(visit: Visit) -> Response:
    return PlainTextResponse(visit.store.handoff(visit.name).text)


def _show(visit: Visit, page: ConversationPage, target: str | None = None) -> Response:
    version = "" if page.version == page.versions[-1] else f"@{short(page.version)}"
    return visit.render(
        "conversation.html",
        page=page,
        address=f"/c/{short(page.id)}{version}",
        target=target,
        can_resume=visit.store.can_resume(page.agent),
        marks=visit.request.query_params.getlist("mark"),
    )
