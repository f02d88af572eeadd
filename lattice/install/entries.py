"""The things that lattice puts into a host's settings. Each can add, find and remove itself."""

import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from lattice.install.mcp_settings import ROOTS_VARIABLE, SERVER_NAME, STORE_VARIABLE, lattice_command
from lattice.store.location import resolve_store
from lattice.text.json_values import Fields, fields, items, text

SERVER = "MCP server"
NO_RECEIPTS = "--no-receipts"
PORTABLE_PROGRAM = "lattice"
"""How a file that other people share starts lattice: from the PATH."""

# `install` sets at least one of these keys in a server's entry, and `init` prints none of them.
_INSTALL_KEYS = {"alwaysLoad", "env_vars", "required"}

KeyPath = tuple[str, ...]
"""The keys that lead to a value."""


class Launch(Struct, frozen=True):
    """How some settings start lattice. With no `store`, it is found from the working directory."""

    program: str
    store: str | None
    receipts: bool = True


def hook_command(host: str, store: Path | None, *, receipts: bool, portable: bool) -> list[str]:
    arguments = ["hook", host]
    if store:
        arguments += ["--store", str(store)]
    if not receipts:
        arguments.append(NO_RECEIPTS)
    return [PORTABLE_PROGRAM, *arguments] if portable else lattice_command(*arguments)


def hook_launch(words: Sequence[str], host: str) -> Launch | None:
    """Recognises a `hook_command`, whatever its interpreter and options."""
    arguments = [word for word in words[1:] if word != NO_RECEIPTS]
    interpreter_options = lattice_command()[1:]
    if arguments[: len(interpreter_options)] == interpreter_options:
        del arguments[: len(interpreter_options)]
    elif not words or words[0] != PORTABLE_PROGRAM:
        return None
    store = arguments[-1] if len(arguments) == 4 and arguments[2] == "--store" else None
    if arguments[:2] != ["hook", host] or (len(arguments) > 2 and not store):
        return None
    return Launch(words[0], store, receipts=NO_RECEIPTS not in words)


class Hook(Struct, frozen=True):
    host: str
    event: str
    command: list[str]
    timeout: int

    @property
    def name(self) -> str:
        return f"{self.event} hook"

    def add(self, document: Fields) -> None:
        """A hook that is already there keeps its position, by which Codex remembers that it is trusted."""
        command = _shell_line(self.command)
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
        for number, group in enumerate(items(look_up(document, ("hooks", self.event)))):
            for position, handler in enumerate(items(fields(group).get("hooks"))):
                if self._launch(handler):
                    yield number, position, handler

    def _launch(self, handler: object) -> Launch | None:
        try:
            return hook_launch(shlex.split(str(fields(handler).get("command"))), self.host)
        except ValueError:
            return None


class ServerEntry(Struct, frozen=True):
    """lattice's entry in the table of MCP servers at `place`. `store` is the store that the hooks use."""

    place: KeyPath
    entry: Fields
    store: Path | None = None
    name: str = SERVER

    def add(self, document: Fields) -> None:
        """What the user has added to the entry stays. A working entry of their own is not touched."""
        server = _make(document, (*self.place, SERVER_NAME), dict)
        if server and not self.launches(document):
            raise ValueError(f"another MCP server is named {SERVER_NAME}")
        if server and not self._is_installed(document) and self._works(self.launches(document)[0]):
            return
        environment = {
            key: value for key, value in fields(server.get("env")).items() if key != STORE_VARIABLE
        }
        if self.entry["command"] == PORTABLE_PROGRAM:
            environment.pop(ROOTS_VARIABLE, None)
            server.pop("required", None)
        for key, value in self.entry.items():
            server.setdefault(key, value)
        server.update(
            command=self.entry["command"], args=self.entry["args"], env=self.entry["env"] | environment
        )
        if inherited := self.entry.get("env_vars"):
            listed = items(server["env_vars"])
            server["env_vars"] = listed + [name for name in inherited if name not in listed]

    def remove(self, document: Fields) -> None:
        if self._is_installed(document):
            del look_up(document, self.place)[SERVER_NAME]
            _prune(document, self.place)

    def launches(self, document: Fields) -> list[Launch]:
        server = self._server(document)
        words = [str(word) for word in (server.get("command"), *items(server.get("args")))]
        names = {word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe") for word in words}
        if "lattice-mcp" in names or {"lattice", "mcp"} <= names:
            return [Launch(words[0], text(fields(server.get("env")).get(STORE_VARIABLE)))]
        return []

    def _server(self, document: Fields) -> Fields:
        return fields(look_up(document, (*self.place, SERVER_NAME)))

    def _is_installed(self, document: Fields) -> bool:
        """Whether `install` wrote the entry, rather than the user pasting it from `init`."""
        return bool(self.launches(document) and self._server(document).keys() & _INSTALL_KEYS)

    def _works(self, launch: Launch) -> bool:
        names_our_store = launch.store is None or resolve_store(Path(launch.store)) == self.store
        return names_our_store and shutil.which(launch.program) is not None


class AbandonedServers(Struct, frozen=True):
    """Our servers in Claude Code's table of projects, under the old names of renamed or deleted folders."""

    name: str = SERVER

    def add(self, document: Fields) -> None:
        self.remove(document)

    def remove(self, document: Fields) -> None:
        for project in list(fields(document.get("projects"))):
            if not os.path.lexists(project):
                ServerEntry(("projects", project, "mcpServers"), {}).remove(document)


class Permission(Struct, frozen=True):
    """A rule in Claude Code's list of what needs no approval."""

    rule: str
    name: str = "permission"
    place: KeyPath = ("permissions", "allow")

    def add(self, document: Fields) -> None:
        if self.rule not in (rules := _make(document, self.place, list)):
            rules.append(self.rule)

    def remove(self, document: Fields) -> None:
        if self.is_in(document):
            look_up(document, self.place).remove(self.rule)
            _prune(document, self.place)

    def is_in(self, document: Fields) -> bool:
        return self.rule in items(look_up(document, self.place))


Entry = Hook | ServerEntry | AbandonedServers | Permission


def look_up(document: Fields, place: KeyPath) -> Any:
    value: Any = document
    for key in place:
        value = fields(value).get(key)
    return value


def _make(document: Fields, place: KeyPath, kind: type) -> Any:
    """The list or table at `place`, made if need be."""
    parent = _make(document, place[:-1], dict) if place[:-1] else document
    value = parent.setdefault(place[-1], kind())
    if not isinstance(value, kind):
        raise ValueError(f"`{'.'.join(place)}` is not {'a list' if kind is list else 'an object'}")
    return value


def _prune(document: Fields, place: KeyPath) -> None:
    """Deletes what a removal has left empty."""
    while place and not look_up(document, place):
        del look_up(document, place[:-1])[place[-1]]
        place = place[:-1]


def _shell_line(words: Sequence[str]) -> str:
    if os.name == "nt":  # Both cmd and Git Bash read double quotes and forward slashes.
        return " ".join(f'"{word}"'.replace("\\", "/") if os.sep in word else word for word in words)
    return shlex.join(words)
