"""The things that lattice puts into a host's settings. Each can add, find and remove itself."""

import os
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from lattice.hosts.hooks.event import Fields, fields
from lattice.hosts.mcp_settings import SERVER_NAME, STORE_VARIABLE, lattice_command

SERVER = "MCP server"

Place = tuple[str, ...]
"""The keys that lead to a value."""


class Launch(NamedTuple):
    """How some settings start lattice. With no `store`, it is found from the working directory."""

    program: str
    store: str | None


def hook_command(host: str, store: str | None) -> list[str]:
    return lattice_command("hook", host, *(("--store", store) if store else ()))


def hook_launch(words: Sequence[str], host: str) -> Launch | None:
    """Recognises `hook_command`, whatever its interpreter and store."""
    ours = hook_command(host, None)
    rest = words[len(ours) :]
    if words[1 : len(ours)] == ours[1:] and (not rest or (len(rest) == 2 and rest[0] == "--store")):
        return Launch(words[0], rest[1] if rest else None)
    return None


class Hook(Struct, frozen=True):
    host: str
    event: str
    store: str | None
    timeout: int

    @property
    def name(self) -> str:
        return f"{self.event} hook"

    def add(self, document: Fields) -> None:
        """One that is there keeps its position, by which Codex remembers that it is trusted."""
        command = _shell_line(hook_command(self.host, self.store))
        present = [handler for _, _, handler in self.handlers(document)]
        for handler in present:
            handler["command"] = command
        if not present:
            handler = {"type": "command", "command": command, "timeout": self.timeout}
            _make(document, ("hooks", self.event), list).append({"hooks": [handler]})

    def remove(self, document: Fields) -> None:
        groups = look_up(document, ("hooks", self.event))
        for group, position, _ in reversed(list(self.handlers(document))):
            del groups[group]["hooks"][position]
            if not groups[group]["hooks"]:
                del groups[group]
                _prune(document, ("hooks", self.event))

    def launches(self, document: Fields) -> list[Launch]:
        return [launch for _, _, handler in self.handlers(document) if (launch := self._launch(handler))]

    def handlers(self, document: Fields) -> Iterator[tuple[int, int, Fields]]:
        """Ours, each with the position of its group and its position in that."""
        for number, group in enumerate(_as_list(look_up(document, ("hooks", self.event)))):
            for position, handler in enumerate(_as_list(fields(group).get("hooks"))):
                if self._launch(handler):
                    yield number, position, handler

    def _launch(self, handler: object) -> Launch | None:
        try:
            return hook_launch(shlex.split(str(fields(handler).get("command"))), self.host)
        except ValueError:
            return None


class Server(Struct, frozen=True):
    """`place` is the table of servers. What the user has added to our entry stays."""

    place: Place
    entry: Fields
    name: str = SERVER

    def add(self, document: Fields) -> None:
        server = _make(document, (*self.place, SERVER_NAME), dict)
        if server and not self.launches(document):
            raise ValueError(f"another MCP server is named {SERVER_NAME}")
        environment = {k: v for k, v in fields(server.get("env")).items() if k != STORE_VARIABLE}
        for key, value in self.entry.items():
            server.setdefault(key, value)
        server.update(
            command=self.entry["command"], args=self.entry["args"], env=self.entry["env"] | environment
        )

    def remove(self, document: Fields) -> None:
        if self.launches(document):
            del look_up(document, self.place)[SERVER_NAME]
            _prune(document, self.place)

    def is_pasted(self, document: Fields) -> bool:
        """Whether it is there without the keys that `install` sets and `init` does not print."""
        server = fields(look_up(document, (*self.place, SERVER_NAME)))
        missing = self.entry.keys() - server.keys() - {"env"}
        return bool(self.launches(document) and missing)

    def launches(self, document: Fields) -> list[Launch]:
        server = fields(look_up(document, (*self.place, SERVER_NAME)))
        words = [str(word) for word in (server.get("command"), *_as_list(server.get("args")))]
        names = {word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe") for word in words}
        if "lattice-mcp" in names or {"lattice", "mcp"} <= names:
            store = fields(server.get("env")).get(STORE_VARIABLE)
            return [Launch(words[0], str(store) if store else None)]
        return []


class Permission(Struct, frozen=True):
    """A rule in Claude Code's list of what needs no approval."""

    rule: str
    name: str = "permission"
    place: Place = ("permissions", "allow")

    def add(self, document: Fields) -> None:
        if self.rule not in (rules := _make(document, self.place, list)):
            rules.append(self.rule)

    def remove(self, document: Fields) -> None:
        if self.is_in(document):
            look_up(document, self.place).remove(self.rule)
            _prune(document, self.place)

    def is_in(self, document: Fields) -> bool:
        return self.rule in _as_list(look_up(document, self.place))


Entry = Hook | Server | Permission


def look_up(document: Fields, place: Place) -> Any:
    value: Any = document
    for key in place:
        value = fields(value).get(key)
    return value


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _make(document: Fields, place: Place, kind: type) -> Any:
    """The list or table at `place`, made if need be."""
    parent = _make(document, place[:-1], dict) if place[:-1] else document
    value = parent.setdefault(place[-1], kind())
    if not isinstance(value, kind):
        raise ValueError(f"`{'.'.join(place)}` is not {'a list' if kind is list else 'an object'}")
    return value


def _prune(document: Fields, place: Place) -> None:
    """Deletes what a removal has left empty."""
    while place and not look_up(document, place):
        del look_up(document, place[:-1])[place[-1]]
        place = place[:-1]


def _shell_line(words: Sequence[str]) -> str:
    if os.name == "nt":  # Both cmd and Git Bash read double quotes and forward slashes.
        return " ".join(f'"{word}"'.replace("\\", "/") if os.sep in word else word for word in words)
    return shlex.join(words)
