"""Mistral Vibe: a folder for each session, with `messages.jsonl` or, since version 3, a store of its own."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment

if TYPE_CHECKING:
    from lattice.sources.containers.folder import Allowed, Folder
    from lattice.sources.model import Found, Log

LOG = "messages.jsonl"
META = "meta.json"
STORE_ROOT = "CURRENT"
_STORE_PARTS = ("chunks", "generations", "journal", "quarantine", META)


def _places() -> Iterator[Path]:
    home = from_environment("VIBE_HOME", Path.home() / ".vibe")
    yield home / "logs" / "session"
    with suppress(OSError, ValueError, KeyError, TypeError, RuntimeError):
        settings = (home / "config.toml").read_text(encoding="utf-8")
        if "save_dir" in settings:
            import tomllib

            chosen = Path(tomllib.loads(settings)["session_logging"]["save_dir"]).expanduser()
            if chosen.is_absolute() and chosen != home / "logs" / "session":
                yield chosen


def _sidecars(path: str) -> list[str]:
    if path.endswith(LOG):
        return [path.removesuffix(LOG) + META]
    if not path.endswith(STORE_ROOT):
        return []
    store = Path(path).parent
    return [str(store / META), *sorted(map(str, store.glob("journal/*.jsonl")))]


def _read_with(path: Path) -> str | None:
    """Names `CURRENT` for the other files of Vibe's store, which repeat messages and hold settings."""
    for part in (path, *path.parents[:2]):
        if part.name in _STORE_PARTS and os.access(part.with_name(STORE_ROOT), os.F_OK):
            return STORE_ROOT
    return None


def _read_file(path: Path, blocks: Iterator[bytes], allowed: Allowed | None) -> Iterable[Found] | None:
    if path.name == LOG:
        from lattice.sources.agents.vibe.folders import read_log

        return read_log(path, blocks, allowed)
    if path.name == STORE_ROOT and os.access(path.with_name("generations"), os.F_OK):
        from lattice.sources.agents.vibe.store import read_store

        return read_store(path, blocks, allowed)
    return None


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    """Drops all but the messages of an early session's document, which has the settings too."""
    from msgspec.structs import replace

    from lattice.sources.containers import rows

    messages = [piece.data for piece in log.pieces if not piece.framing]
    return replace(log, pieces=[piece for message in messages for piece in rows.record(message)])


AGENT = Agent(
    places=_places,
    sidecars=_sidecars,
    read_with=_read_with,
    metadata_files={META: LOG},
    read_file=_read_file,
    complete=_complete,
)
