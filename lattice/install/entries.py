"""The things that lattice puts into a host's settings. Each can add, find and remove itself."""

import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from lattice.install.mcp_settings import ROOTS_VARIABLE, SERVER_NAME, STORE_VARIABLE
from lattice.install.shell_lines import shell_line
from lattice.store.location import resolve_store
from lattice.system.background import lattice_command
from lattice.text.json_values import Fields, fields, items, text

SERVER = "MCP server"
NO_RECEIPTS = "--no-receipts"
SYNC = "--sync"
PORTABLE_PROGRAM = "lattice"
"""How a file that other people share starts lattice: from the PATH."""

# `install` sets at least one of these keys in a server's entry, and `init` prints none of them.
_INSTALL_KEYS = {"alwaysLoad", "env_vars", "required"}

KeyPath = tuple[str, ...]
"""The keys that lead to a value."""


class Entry(Protocol):
    """Something that lattice keeps in a parsed settings file."""

    @property
    def name(self) -> str:
        """What the entry is called in messages."""

    def add(self, document: Fields) -> None:
        """Puts the entry into `document`, or brings it up to date."""

    def remove(self, document: Fields) -> None:
        """Takes the entry out of `document`, and leaves the user's own."""


class PlacedHandler(NamedTuple):
    """A hook's handler, with the index of its group and its position in that group."""

    group: int
    position: int
    handler: Fields


class Launch(Struct, frozen=True):
    """How some settings start lattice. With no `store`, it is found from the working directory."""

    program: str
    store: str | None
    receipts: bool = True


def hook_command(host: str, store: Path | None, *, receipts: bool, sync: bool, portable: bool) -> list[str]:
    """Returns the command that a host runs for each event. A `portable` command names no interpreter."""
    arguments = ["hook", host]
    if store:
        arguments += ["--store", str(store)]
    if not receipts:
        arguments.append(NO_RECEIPTS)
    if sync:
        arguments.append(SYNC)
    return [PORTABLE_PROGRAM, *arguments] if portable else lattice_command(*arguments)


def hook_launch(words: Sequence[str], host: str) -> Launch | None:
    """Parses a `hook_command`, whatever its interpreter and options. Returns None for any other command."""
    arguments = [word for word in words[1:] if word not in (NO_RECEIPTS, SYNC)]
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
    """lattice's hook for one of a host's events."""

    host: str
    event: str
    command: list[str]
    timeout: int

    @property
    def name(self) -> str:
        return f"{self.event} hook"

    def add(self, document: Fields) -> None:
        """Adds the hook, or updates it in place, since Codex remembers its trust by position."""
        command = shell_line(self.command)
        present = [found.handler for found in self.handlers(document)]
        for handler in present:
            handler["command"] = command
        if not present:
            handler = {"type": "command", "command": command, "timeout": self.timeout}
            make_container(document, ("hooks", self.event), list).append({"hooks": [handler]})

    def remove(self, document: Fields) -> None:
        groups = look_up(document, ("hooks", self.event))
        for group, position, _ in reversed(list(self.handlers(document))):
            del groups[group]["hooks"][position]
            if not groups[group]["hooks"]:
                del groups[group]
                prune_empty(document, ("hooks", self.event))

    def launches(self, document: Fields) -> list[Launch]:
        """Returns how each of lattice's handlers for this event starts lattice."""
        return [launch for found in self.handlers(document) if (launch := self._launch(found.handler))]

    def handlers(self, document: Fields) -> Iterator[PlacedHandler]:
        """Yields lattice's own handlers for this event."""
        for number, group in enumerate(items(look_up(document, ("hooks", self.event)))):
            for position, handler in enumerate(items(fields(group).get("hooks"))):
                if self._launch(handler):
                    yield PlacedHandler(number, position, handler)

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
        """Adds or updates the entry. The user's additions stay, and so does a working entry of their own."""
        server = make_container(document, (*self.place, SERVER_NAME), dict)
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
            prune_empty(document, self.place)

    def launches(self, document: Fields) -> list[Launch]:
        """Returns how the entry starts lattice, or nothing if it is missing or another program's."""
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
        """Returns whether `launch` runs a program that exists, on the store that the hooks use."""
        names_our_store = launch.store is None or resolve_store(Path(launch.store)) == self.store
        return names_our_store and shutil.which(launch.program) is not None


def look_up(document: Fields, place: KeyPath) -> Any:
    """Returns the value at `place`, or None."""
    value: Any = document
    for key in place:
        value = fields(value).get(key)
    return value


def make_container(document: Fields, place: KeyPath, kind: type) -> Any:
    """Returns the list or object at `place`, creating it and its parents if they are missing."""
    parent = make_container(document, place[:-1], dict) if place[:-1] else document
    value = parent.setdefault(place[-1], kind())
    if not isinstance(value, kind):
        raise ValueError(f"`{'.'.join(place)}` is not {'a list' if kind is list else 'an object'}")
    return value


def prune_empty(document: Fields, place: KeyPath) -> None:
    """Deletes the container at `place`, and its parents, for as long as they are empty."""
    while place and not look_up(document, place):
        del look_up(document, place[:-1])[place[-1]]
        place = place[:-1]
