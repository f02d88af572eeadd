"""`resume`: puts a session's files back where its agent looks for them, and says how to start the agent."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.tables.conversations import Conversations
from lattice.errors import InvalidArgument
from lattice.history.names import NamedConversation, resolve_conversation
from lattice.sessions import restoring
from lattice.sessions.subagents import descendants
from lattice.sources.registry import resume_rules
from lattice.sources.resuming import ResumeRules, SideFiles, StoredLog, is_plain_name
from lattice.sources.values import decode_object
from lattice.store.contents import StoredConversation
from lattice.store.versions import Version
from lattice.system import clock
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


class _File(NamedTuple):
    """A file to restore. `read` gives its bytes, which may be too many to hold."""

    path: Path
    read: Callable[[], Iterable[bytes]]


def resume(cache: Cache, name: str, folder: Path, *, dry_run: bool) -> Resumption:
    """Restores what is missing of a session. The agent is to run in `folder` if the session's own is gone."""
    named = resolve_conversation(cache, name)
    conversation, version, _ = session = _session_of(cache, named)
    rules, log = _resumable(session)
    own_folder = _usable_folder(version.manifest.cwd or rules.recorded_folder(log))
    cwd = (own_folder or folder).resolve()
    path = rules.log_path(log, cwd)
    # The log comes last. An agent that finds it finds the rest, and a second run completes a first.
    wanted = [
        *_held(rules.project_files(cwd, path)),
        *_base_files(cache, rules, session, cwd),
        *_subagent_files(cache, rules, conversation, path, cwd),
        *_files(rules, version, path),
    ]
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
        missing_records=restoring.missing_records(version, path) if can_compare else 0,
        missing_folder=None if own_folder else version.manifest.cwd,
        subagent=None if named is session else named.conversation.id,
    )
    for file in files:
        restoring.require_inside(rules.folder(cwd), file.path)
    for file in () if dry_run else files:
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
    rules, log = resume_rules(agent), _stored_log(conversation, session.version)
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


def _stored_log(conversation: StoredConversation, version: Version) -> StoredLog | None:
    """Describes a version to an agent's rules, unless its session id is not safe to use."""
    session = conversation.node.session
    if session is None or not is_plain_name(session):
        return None
    paths = [place.path for place in conversation.node.versions[version.id].seen]
    # The agent's own file has the session in its path, and a copy may not.
    source = max(paths, key=lambda path: session in path, default="")
    is_jsonl = not any(chunk.spans for chunk in version.manifest.chunks)
    header = (
        next((record.data for record in version.records()), None) if is_jsonl else b"".join(_bytes(version))
    )
    return StoredLog(
        session=session,
        source=re.split(r"[/\\]", source.removesuffix(".zst").removesuffix(".gz")),
        header=decode_object(header),
        started=clock.to_datetime(version.outline.start or 0),
        is_jsonl=is_jsonl,
    )


def _usable_folder(recorded: str | None) -> Path | None:
    """Returns the recorded folder if it is here. To look at a network share would be to log in to it."""
    if not recorded or re.match(r"[/\\][/\\?]", recorded):
        return None
    folder = Path(recorded)
    return folder if folder.is_absolute() and os.path.isdir(folder) else None  # noqa: PTH112 (Path's can raise.)


def _bytes(version: Version) -> Iterator[bytes]:
    return (chunk.data for chunk in restoring.log_chunks(version))


def _held(files: SideFiles) -> Iterator[_File]:
    return (_File(path, [data].copy) for path, data in files)


def _files(rules: ResumeRules, version: Version, path: Path) -> Iterator[_File]:
    """Yields a log's side files, and then the log."""
    yield from _held(rules.side_files(path, restoring.side_chunks(version)))
    yield _File(path, partial(_bytes, version))


def _subagent_files(
    cache: Cache, rules: ResumeRules, session: StoredConversation, session_log: Path, cwd: Path
) -> Iterator[_File]:
    """Yields the files of a session's subagents. One whose id or name is not safe to use is left out."""
    assert session.node.session is not None
    for row in descendants(cache, session.id):
        subagent = resolve_conversation(cache, row.id)
        log = _stored_log(subagent.conversation, subagent.version)
        if log is None or row.agent != session.node.agent:
            continue
        place = rules.subagent_path
        path = place(log, session.node.session, session_log) if place else rules.log_path(log, cwd)
        if path and path != session_log:
            yield from _base_files(cache, rules, subagent, cwd)
            yield from _files(rules, subagent.version, path)


def _base_files(cache: Cache, rules: ResumeRules, named: NamedConversation, cwd: Path) -> Iterator[_File]:
    """Yields the log that a fork points into for its earlier turns, then the one that this points into."""
    log = _stored_log(named.conversation, named.version)
    seen = set()
    while log and (base := rules.base(log)) and base not in seen:
        seen.add(base)
        found = _log_named(cache, base, named.conversation.node.agent)
        if found is None:
            return
        version, log = found
        yield from _files(rules, version, rules.log_path(log, cwd))


def _log_named(cache: Cache, log_id: str, agent: str) -> tuple[Version, StoredLog] | None:
    """Finds the newest version of the log whose name ends with an id, or else whose session has that id."""
    conversations = cache.table(Conversations)
    by_name = [name for name, _ in conversations.sources_with(f"{log_id}.jsonl")]
    by_session = [row.id for row in conversations.with_session_beginning(log_id) if row.session == log_id]
    for name in by_name or by_session:
        conversation = resolve_conversation(cache, name).conversation
        for version in conversation.newest_first if conversation.node.agent == agent else ():
            log = _stored_log(conversation, version)
            if log and (not by_name or log.source[-1].endswith(f"{log_id}.jsonl")):
                return version, log
    return None
