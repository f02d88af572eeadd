"""Resuming Gemini CLI. It has a folder for each project, with any name, in which a note names the project."""

import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from lattice.sources.agents.gemini import PROJECT_NOTE, noted_project, projects_folder
from lattice.sources.resuming import ResumeRules, SideFiles, StoredLog, is_plain_name
from lattice.sources.values import decode_object, fields
from lattice.system.files import read_if_present


def _hash(project: str | Path) -> str:
    return sha256(os.fsencode(project)).hexdigest()


def _known_projects() -> Iterator[tuple[Path, str]]:
    """Yields each of Gemini's folders with the project that it is for, in the order that Gemini tries them.

    Its list of projects, and the notes in `history`, can outlast a folder of logs.
    """
    logs, home = projects_folder(), projects_folder().parent
    listed = decode_object(read_if_present(home / "projects.json")).get("projects")
    for project, name in fields(listed).items():
        if isinstance(name, str) and noted_project(logs / name) in (None, project):
            yield logs / name, project
    for folder in [*sorted(logs.glob("*")), *sorted(home.glob("history/*"))]:
        if noted := noted_project(folder):
            yield logs / folder.name, noted


def _recorded_folder(log: StoredLog) -> str | None:
    """Returns the known project whose path has the hash in the log's header."""
    projects = (project for _, project in _known_projects())
    return next((project for project in projects if _hash(project) == log.header.get("projectHash")), None)


def _log_path(log: StoredLog, cwd: Path) -> Path:
    known = (folder for folder, project in _known_projects() if Path(project) == cwd)
    new_name = f"{re.sub('[^a-z0-9]+', '-', cwd.name.lower()).strip('-') or 'project'}-{_hash(cwd)[:8]}"
    chats = next(known, projects_folder() / new_name) / "chats"
    # The name has only the start of the id.
    for copy in sorted(chats.glob(f"session-*-{log.session[:8]}.json*"), reverse=True):
        if copy.is_file() and log.session.encode() in copy.read_bytes():
            return copy
    name = log.source[-1].rpartition(".")[0]
    if not (is_plain_name(name) and name.startswith("session-") and name.endswith(log.session[:8])):
        name = f"session-{log.started:%Y-%m-%dT%H-%M}-{log.session[:8]}"
    return chats / (name + _suffix(log))


def _suffix(log: StoredLog) -> str:
    return ".jsonl" if log.is_jsonl else ".json"


def _subagent_path(log: StoredLog, session: str, session_log: Path) -> Path:
    return session_log.parent / session / (log.session + _suffix(log))


def _project_files(cwd: Path, log: Path) -> SideFiles:
    return [(log.parent.parent / PROJECT_NOTE, os.fsencode(os.path.normcase(cwd)))]


RULES = ResumeRules(
    folder=lambda cwd: projects_folder(),
    log_path=_log_path,
    command=lambda log, cwd, path: ["gemini", "--resume", log.session],
    subagent_path=_subagent_path,
    recorded_folder=_recorded_folder,
    project_files=_project_files,
    takes_documents=True,
)
