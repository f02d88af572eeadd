"""One request, as a screen sees it."""

import re
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from lattice.api import Store
from lattice.errors import InvalidArgument
from lattice.web.rendering import render

T = TypeVar("T")

SESSION_FILTERS = ("agent", "since", "until", "project", "branch", "host", "file")


class Visit:
    """A request with its open `store`. `folder` is in the project's checkout."""

    def __init__(self, request: Request, store: Store, folder: Path) -> None:
        self.request, self.store, self.folder = request, store, folder
        # Read before anything else, so that the browser notices a change made while the page is rendered.
        self.revision = store.revision()

    @property
    def name(self) -> str:
        """The id in the address."""
        name: str = self.request.path_params["name"]
        return name

    @property
    def page(self) -> int:
        """Which piece of a long list is wanted, from 1."""
        return self.number("page", least=1)

    def get(self, parameter: str) -> str:
        value = self.request.query_params.get(parameter, "")
        if "\0" in value:
            raise InvalidArgument(f"The {parameter} cannot hold a NUL character.")
        return value

    def number(self, parameter: str, *, least: int = 0) -> int:
        text = self.get(parameter) or str(least)
        if not re.fullmatch("[0-9]{1,15}", text) or int(text) < least:
            raise InvalidArgument(f"The {parameter} must be a whole number from {least} on, not {text!r}.")
        return int(text)

    def filters(self, names: tuple[str, ...] = SESSION_FILTERS) -> dict[str, Any]:
        """Returns those of the parameters that are filled in."""
        return {name: value for name in names if (value := self.get(name).strip())}

    def piece(self, items: list[T], size: int) -> list[T]:
        """Returns the items of this page."""
        return items[(self.page - 1) * size : self.page * size]

    def link(self, path: str | None = None, **changes: object) -> str:
        """Returns this address with other parameters, or another path. None removes a parameter."""
        parameters = dict(self.request.query_params) | {"page": None} | changes
        query = urlencode({name: value for name, value in parameters.items() if value})
        return (path or quote(self.request.scope["path"])) + (f"?{query}" if query else "")

    def render(self, template: str, **values: object) -> Response:
        return HTMLResponse(render(template, visit=self, **values))
