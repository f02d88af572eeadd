"""Lists the files that make up a session for its agent: the log, its side files, subagents and history."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lattice.cache.build import Cache
from lattice.cache.tables.conversations import Conversations
from lattice.history.names import resolve_conversation
from lattice.sessions.subagents import descendants
from lattice.sources.resuming import ResumeRules, SideFiles, StoredLog, is_plain_name
from lattice.sources.values import decode_object
from lattice.store.contents import StoredConversation
from lattice.store.versions import Version
from lattice.system import clock
from objects_format.framing import split_lines


class SessionFile(NamedTuple):
    """A file's place on this machine. `read` gives its bytes in blocks of whole lines."""

    path: Path
    read: Callable[[], Iterable[bytes]]

    def lines(self) -> Iterator[bytes]:
        return (line for block in self.read() for line in split_lines(block))


class PlacedLog(NamedTuple):
    version: Version
    log: StoredLog
    path: Path


def describe(conversation: StoredConversation, version: Version) -> StoredLog | None:
    """Describes a version to an agent's rules, unless its session id is not safe to use."""
    session = conversation.node.session
    # An agent takes an id with such an ending for a file in the working directory.
    if session is None or not is_plain_name(session) or session.lower().endswith((".json", ".jsonl")):
        return None
    paths = [place.path for place in conversation.node.versions[version.id].seen]
    # The agent's own file has the session in its path, and a copy may not.
    source = max(paths, key=lambda path: session in path, default="")
    is_jsonl = not any(chunk.spans for chunk in version.manifest.chunks)
    header = next((each.data for each in version.records()), None) if is_jsonl else b"".join(_blocks(version))
    return StoredLog(
        session=session,
        source=re.split(r"[/\\]", source.removesuffix(".zst").removesuffix(".gz")),
        header=decode_object(header),
        started=clock.to_datetime(version.outline.start or 0),
        is_jsonl=is_jsonl,
    )


class SessionFiles:
    """Finds the files of a session whose agent is to run in the folder `cwd`."""

    def __init__(self, cache: Cache, rules: ResumeRules, session: StoredConversation, cwd: Path) -> None:
        self._cache = cache
        self._rules = rules
        self._session = session
        self._cwd = cwd

    def around(self, main: PlacedLog) -> list[SessionFile]:
        """Returns all the files, with the session's own log last."""
        files = _held(self._rules.project_files(self._cwd, main.path))
        for placed in [*self._subagents(main), main]:
            files += self._with_history(placed)
        return files

    def _subagents(self, main: PlacedLog) -> Iterator[PlacedLog]:
        """Leaves out a subagent whose id or name is not safe to use."""
        place = self._rules.subagent_path
        for row in descendants(self._cache, self._session.id):
            conversation, version, _ = resolve_conversation(self._cache, row.id)
            if row.agent == self._session.node.agent and (log := describe(conversation, version)):
                path = (
                    place(log, main.log.session, main.path) if place else self._rules.log_path(log, self._cwd)
                )
                if path and path != main.path:
                    yield PlacedLog(version, log, path)

    def _with_history(self, placed: PlacedLog) -> Iterator[SessionFile]:
        """Yields the logs that a fork points into for its earlier turns, oldest first, and then the fork."""
        chain = [placed]
        while (base := self._base_of(chain[-1].log)) and all(base.path != link.path for link in chain):
            chain.append(base)
        previous = None
        for version, _, path in reversed(chain):
            sidecars = map(version.chunk, list(version.files)[len(version.manifest.chunks) :])
            yield from _held(self._rules.side_files(path, sidecars))
            file = SessionFile(path, partial(_blocks, version))
            previous = self._pointing_into(previous, file) if previous else file
            yield previous

    def _pointing_into(self, base: SessionFile, fork: SessionFile) -> SessionFile:
        """Returns a fork with a first line that fits its base, as that is or will be on this machine."""
        stored = next(fork.lines())
        if base.path.exists():
            with base.path.open("rb") as lines:
                header = self._rules.repoint(stored, lines)
        else:
            header = self._rules.repoint(stored, base.lines())
        return SessionFile(fork.path, lambda: (header if line == stored else line for line in fork.lines()))

    def _base_of(self, fork: StoredLog) -> PlacedLog | None:
        """Finds the log whose name ends with the id that a fork gives, or else whose session has that id."""
        if not (base := self._rules.base(fork)):
            return None
        conversations, ending = self._cache.table(Conversations), f"{base}.jsonl"
        by_name = [name for name, _ in conversations.sources_with(ending)]
        by_session = [row.id for row in conversations.with_session_beginning(base) if row.session == base]
        for name in by_name or by_session:
            conversation = resolve_conversation(self._cache, name).conversation
            for version in conversation.newest_first:
                log = describe(conversation, version)
                is_named = log and (not by_name or log.source[-1].endswith(ending))
                if log and is_named and conversation.node.agent == self._session.node.agent:
                    return PlacedLog(version, log, self._rules.log_path(log, self._cwd))
        return None


def _blocks(version: Version) -> Iterator[bytes]:
    """Yields a log in UTF-8, which the agents expect however a copy of it was saved."""
    return (version.chunk(name).data for name in list(version.files)[: len(version.manifest.chunks)])


def _held(files: SideFiles) -> list[SessionFile]:
    """Wraps files whose bytes are already in memory, each as one block."""
    return [SessionFile(path, [data].copy) for path, data in files]
