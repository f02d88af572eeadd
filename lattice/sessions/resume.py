"""`resume`: puts a session's files back where its agent looks for them, and says how to start the agent."""

import os
import re
from pathlib import Path

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.errors import InvalidArgument
from lattice.history.names import NamedConversation, resolve_conversation
from lattice.sessions import restoring
from lattice.sessions.session_files import PlacedLog, SessionFiles, describe
from lattice.sources.registry import resume_rules
from lattice.sources.resuming import ResumeRules, StoredLog
from objects_format.markers import has_marker


class Resumption(Struct, frozen=True, kw_only=True):
    """How to go on with the conversation `id`: run `command` in the folder `cwd`.

    `log` is the file that the agent will open, and `restored` the same if it had to be put back. `files` are
    all that had to be, and `redacted` says that a marker stands in one of them where a secret was.
    `missing_records` counts what the store has and a log that was already there lacks. `missing_folder` is
    the one in which the session began, if it is not here. `subagent` is set if one was named, and not its
    session.
    """

    id: str
    agent: str
    command: list[str]
    cwd: str
    log: str
    restored: str | None
    files: list[str]
    redacted: bool
    missing_records: int
    missing_folder: str | None
    subagent: str | None


def resume(cache: Cache, name: str, folder: Path, *, dry_run: bool) -> Resumption:
    """Restores what is missing of a session. The agent is to run in `folder` if the session's own is gone."""
    named = resolve_conversation(cache, name)
    conversation, version, _ = session = _session_of(cache, named)
    rules, log = _resumable(session)
    own_folder = _usable_folder(version.manifest.cwd or rules.recorded_folder(log))
    cwd = (own_folder or folder).resolve()
    path = rules.log_path(log, cwd)
    wanted = SessionFiles(cache, rules, conversation, cwd).around(PlacedLog(version, log, path))
    files = list({file.path: file for file in wanted if not os.path.lexists(file.path)}.values())
    is_missing = not os.path.lexists(path)
    can_compare = not is_missing and log.is_jsonl and path.suffix == ".jsonl"
    resumption = Resumption(
        id=conversation.id,
        agent=conversation.node.agent,
        command=rules.command(log, cwd, path),
        cwd=str(cwd),
        log=str(path),
        restored=str(path) if is_missing else None,
        files=[str(file.path) for file in files],
        redacted=any(has_marker(block.decode("latin-1")) for file in files for block in file.read()),
        missing_records=restoring.missing_records(wanted[-1].lines(), path) if can_compare else 0,
        missing_folder=None if own_folder else version.manifest.cwd,
        subagent=None if named is session else named.conversation.id,
    )
    for file in files:
        restoring.require_inside(rules.folder(cwd), file.path)
    if not dry_run:
        for file in files:  # The log is the last, so an agent that finds it finds the rest.
            restoring.create(file.path, file.read())
    return resumption


def _session_of(cache: Cache, named: NamedConversation) -> NamedConversation:
    """Returns the session that a subagent worked for, as far as that is stored."""
    seen = set()
    while named.conversation.is_subagent and (parent := named.conversation.node.parent):
        if parent in seen or cache.contents.conversation(parent) is None:
            break
        seen.add(parent)
        named = resolve_conversation(cache, parent)
    return named


def _resumable(session: NamedConversation) -> tuple[ResumeRules, StoredLog]:
    """Returns the agent's rules and the log to give them, or says why the session cannot be resumed."""
    conversation = session.conversation
    agent = conversation.node.agent
    rules, log = resume_rules(agent), describe(conversation, session.version)
    if rules is None:
        reason = f"A conversation from {agent} cannot be resumed from a file."
    elif conversation.is_subagent:
        reason = "This is a subagent, and the session that started it is not stored."
    elif conversation.node.session is None:
        reason = f"This log has no session id, which {agent} needs to resume it."
    elif log is None:
        reason = f"The session id {conversation.node.session[:80]!r} could pass for a path or a flag."
    elif not (log.is_jsonl or rules.takes_documents):
        reason = f"This log is one JSON document, and {agent} resumes only from its own JSONL."
    elif rules.needs_own_folder and not _usable_folder(cwd := session.version.manifest.cwd):
        reason = f"The session began in {cwd!r}, which is not here, and {agent} resumes it nowhere else."
    else:
        return rules, log
    raise InvalidArgument(
        reason, f"`lattice handoff {conversation.id[:10]}` writes a brief that any agent can start from."
    )


def _usable_folder(recorded: str | None) -> Path | None:
    """Returns the recorded folder if it exists here.

    A network share is never looked at, since Windows would log in to it.
    """
    if not recorded or re.match(r"[/\\][/\\?]", recorded):
        return None
    folder = Path(recorded)
    return folder if folder.is_absolute() and os.path.isdir(folder) else None  # noqa: PTH112 (Path's can raise.)
