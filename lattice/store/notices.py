"""What the user is to be told once, by the next command that has somewhere to print."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

_FOLDER = "notices"
_TOLD = ".told"
_FORMAT = "format"
_AGENT = "agent-"


class Notices(Struct, frozen=True):
    """`format_raised`: release 1.0.0 now refuses the store. `unknown_agents` have conversations in it."""

    format_raised: bool
    unknown_agents: list[str]


def note_format_raised(store: Path) -> None:
    _note(store, _FORMAT)


def note_unknown_agent(store: Path, agent: str) -> None:
    if agent.replace("-", "").isalnum():  # It becomes a file's name.
        _note(store, _AGENT + agent)


def _note(store: Path, name: str) -> None:
    """Leaves an empty file, which is renamed once the user has been told."""
    folder = store / _FOLDER
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
        if not (folder / (name + _TOLD)).exists():
            (folder / name).touch()


def take_notices(store: Path) -> Notices:
    """Returns what has not been told yet, and marks it as told."""
    folder = store / _FOLDER
    names = []
    with suppress(OSError):
        names = sorted(path.name for path in folder.iterdir() if path.suffix != _TOLD)
        for name in names:
            (folder / name).replace(folder / (name + _TOLD))
    return Notices(_FORMAT in names, [name.removeprefix(_AGENT) for name in names if name.startswith(_AGENT)])
