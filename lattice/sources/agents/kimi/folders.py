"""Reads what a Kimi log does not say of itself, from its path and the files around it."""

from hashlib import md5
from pathlib import Path

from msgspec.structs import replace

from lattice.sources.agents.kimi import STATE
from lattice.sources.containers.folder import Folder
from lattice.sources.containers.side_records import title_pieces
from lattice.sources.model import Log
from lattice.sources.values import Fields, decode_object, objects, pick, printable, string, uuid_in


def with_session(log: Log, path: Path, folder: Folder) -> Log:
    """Adds the session's id, title and folder. A log that was copied out of its folder stays as it is.

    A log is `SESSION/agents/AGENT/wire.jsonl`. The Python CLI's is `SESSION/wire.jsonl`, or
    `SESSION/subagents/AGENT/wire.jsonl`.
    """
    is_nested = path.parent.parent.name in ("agents", "subagents")
    session_folder = path.parents[2] if is_nested else path.parent
    up = "../../" if is_nested else ""
    state = decode_object(folder.read(up + STATE))
    if not (state or uuid_in(session_folder.name) or session_folder.name.startswith("session_")):
        return log
    session = printable(session_folder.name)
    cwd = string(pick(state, "cwd", "workDir")) or log.cwd or _listed_folder(session_folder, up, folder)
    agent = printable(path.parent.name) if is_nested else "main"
    if agent != "main":
        return replace(log, identity=(session, agent), session=session, cwd=cwd, parent=(session,))
    # The Python CLI moves a compacted context to `context_1.jsonl` and so on.
    identity = (session,) if path.stem in ("wire", "context") else (session, printable(path.stem))
    title = _title(state)
    sidecars = title_pieces(title if pick(state, "isCustomTitle", "title_generated") else None)
    return replace(log, identity=identity, session=session, cwd=cwd, title=title, sidecars=sidecars)


def _title(state: Fields) -> str | None:
    """Returns the session's title, if one has been made.

    Until then the Python CLI keeps the start of a prompt there, which may be a subagent's.
    """
    if state.get("title_generated") is False:
        return None
    return string(pick(state, "customTitle", "custom_title", "title"))


def _listed_folder(session_folder: Path, up: str, folder: Folder) -> str | None:
    """Returns the project in `kimi.json` whose path's MD5 names the folder above the session's."""
    projects = objects(decode_object(folder.read(f"{up}../../../kimi.json")).get("work_dirs"))
    for project in filter(None, (string(project.get("path")) for project in projects)):
        if md5(project.encode(), usedforsecurity=False).hexdigest() == session_folder.parent.name:
            return project
    return None
