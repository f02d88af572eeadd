"""`Store`, which has every operation of lattice as a method, and the types and constants that go with it.

The command line, the hosts and the evaluations reach a store through this module alone. Each method
imports its code when it is first called, so that `put`, which runs after every tool call, loads
neither git nor the search index.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self, TypeVar, Unpack

from lattice.errors import InvalidArgument, LatticeError
from lattice.search.choices import CHANNELS as CHANNELS
from lattice.search.choices import DEFAULT_BUDGET as DEFAULT_BUDGET
from lattice.search.choices import DEFAULT_LIMIT as DEFAULT_LIMIT
from lattice.store import config, location
from lattice.store.folders import note_folders, note_project
from lattice.store.notices import Notices, take_notices
from lattice.store.repository import Repository
from lattice.system import clock
from lattice.system.files import OPEN_FILES_BLOCK
from lattice.system.progress import Progress, silent

if TYPE_CHECKING:
    from datetime import datetime

    from lattice.blame.results import Blame as Blame
    from lattice.blame.results import BlamedLine as BlamedLine
    from lattice.blame.results import BlamedRun as BlamedRun
    from lattice.blame.results import Quote as Quote
    from lattice.blame.results import Turn as Turn
    from lattice.blame.results import Why as Why
    from lattice.blame.results import Writer as Writer
    from lattice.cache.build import Cache
    from lattice.cache.manager import CacheManager
    from lattice.cache.tables.overviews import ConversationInfo as ConversationInfo
    from lattice.cache.tables.totals import StatsRow as StatsRow
    from lattice.cache.tables.totals import StatsTotals as StatsTotals
    from lattice.health.doctor import Diagnosis as Diagnosis
    from lattice.health.inspection import Inspection as Inspection
    from lattice.health.inspection import SummaryNode as SummaryNode
    from lattice.health.only_here import OnlyHere as OnlyHere
    from lattice.health.repair.report import RepairReport as RepairReport
    from lattice.health.status import Status as Status
    from lattice.history.diff import ArtifactChange as ArtifactChange
    from lattice.history.diff import ConversationChange as ConversationChange
    from lattice.history.diff import Diff as Diff
    from lattice.history.log import SnapshotInfo as SnapshotInfo
    from lattice.history.log import SnapshotStat as SnapshotStat
    from lattice.history.tags import TagInfo as TagInfo
    from lattice.ingest.report import AddReport as AddReport
    from lattice.ingest.report import AuditEntry as AuditEntry
    from lattice.ingest.report import ImportProblem as ImportProblem
    from lattice.install import HOSTS as HOSTS
    from lattice.install.mcp_settings import AGENT_LOGS_VARIABLE as AGENT_LOGS_VARIABLE
    from lattice.install.mcp_settings import CLIENT_VARIABLE as CLIENT_VARIABLE
    from lattice.install.mcp_settings import ROOTS_VARIABLE as ROOTS_VARIABLE
    from lattice.install.mcp_settings import SCOPE_VARIABLE as SCOPE_VARIABLE
    from lattice.install.mcp_settings import STORE_VARIABLE as STORE_VARIABLE
    from lattice.install.pi_settings import BadConfig as BadConfig
    from lattice.install.plans import InstallPlan as InstallPlan
    from lattice.install.workspace import Workspace as Workspace
    from lattice.removal.forget import ForgetReport as ForgetReport
    from lattice.removal.forget import Titled as Titled
    from lattice.removal.gc import GcReport as GcReport
    from lattice.removal.redact import RedactedPlace as RedactedPlace
    from lattice.removal.redact import RedactReport as RedactReport
    from lattice.removal.retention import Expiry as Expiry
    from lattice.search.choices import KINDS as KINDS
    from lattice.search.choices import ROLES as ROLES
    from lattice.search.results import Bundle as Bundle
    from lattice.search.results import CandidateTrace as CandidateTrace
    from lattice.search.results import Evidence as Evidence
    from lattice.search.results import Trace as Trace
    from lattice.sessions.activity import Activity as Activity
    from lattice.sessions.activity import Usage as Usage
    from lattice.sessions.filters import SessionFilters as SessionFilters
    from lattice.sessions.handoff import Handoff as Handoff
    from lattice.sessions.images import Image as Image
    from lattice.sessions.listing import Session as Session
    from lattice.sessions.listing import Sessions as Sessions
    from lattice.sessions.reading import ConversationPage as ConversationPage
    from lattice.sessions.reading import Prompt as Prompt
    from lattice.sessions.resume import Resumption as Resumption
    from lattice.sessions.show import Transcript as Transcript
    from lattice.sessions.show import Window as Window
    from lattice.sessions.stats import GROUPINGS as GROUPINGS
    from lattice.sessions.stats import Stats as Stats
    from lattice.sessions.steps import FileChange as FileChange
    from lattice.sessions.steps import Step as Step
    from lattice.sessions.windows import DEFAULT_MATCHES as DEFAULT_MATCHES
    from lattice.sessions.windows import DEFAULT_WINDOW_BYTES as DEFAULT_WINDOW_BYTES
    from lattice.sources.messages import Message as Message
    from lattice.sources.registry import AGENTS as AGENTS
    from lattice.sync.exchange import SyncReport as SyncReport
    from lattice.sync.pull import PullReport as PullReport
    from lattice.sync.push import PushReport as PushReport
    from lattice.sync.remotes import AddedRemote as AddedRemote
    from lattice.sync.tracking import RemoteState as RemoteState
    from lattice.vault.counters import Counters as Counters
    from lattice.vault.put import PutResult as PutResult
    from lattice.vault.reduce import Reduction as Reduction
    from lattice.vault.run import RunResult as RunResult
    from lattice.verify.verify import Verification as Verification
    from objects_format.derived import Summary

# The types and constants above, by module. Each is loaded when `from lattice.api import NAME` asks for it.
_EXPORTS = {
    "lattice.blame.results": ["Blame", "BlamedLine", "BlamedRun", "Quote", "Turn", "Why", "Writer"],
    "lattice.cache.tables.overviews": ["ConversationInfo"],
    "lattice.cache.tables.totals": ["StatsRow", "StatsTotals"],
    "lattice.health.doctor": ["Diagnosis"],
    "lattice.health.inspection": ["Inspection", "SummaryNode"],
    "lattice.health.only_here": ["OnlyHere"],
    "lattice.health.repair.report": ["RepairReport"],
    "lattice.health.status": ["Status"],
    "lattice.history.diff": ["ArtifactChange", "ConversationChange", "Diff"],
    "lattice.history.log": ["SnapshotInfo", "SnapshotStat"],
    "lattice.history.tags": ["TagInfo"],
    "lattice.ingest.report": ["AddReport", "AuditEntry", "ImportProblem"],
    "lattice.install": ["HOSTS"],
    "lattice.install.mcp_settings": [
        "AGENT_LOGS_VARIABLE",
        "CLIENT_VARIABLE",
        "ROOTS_VARIABLE",
        "SCOPE_VARIABLE",
        "STORE_VARIABLE",
    ],
    "lattice.install.workspace": ["Workspace"],
    "lattice.install.pi_settings": ["BadConfig"],
    "lattice.install.plans": ["InstallPlan"],
    "lattice.removal.retention": ["Expiry"],
    "lattice.removal.forget": ["ForgetReport", "Titled"],
    "lattice.removal.gc": ["GcReport"],
    "lattice.removal.redact": ["RedactedPlace", "RedactReport"],
    "lattice.search.choices": ["KINDS", "ROLES"],
    "lattice.search.results": ["Bundle", "CandidateTrace", "Evidence", "Trace"],
    "lattice.sessions.activity": ["Activity", "Usage"],
    "lattice.sessions.filters": ["SessionFilters"],
    "lattice.sessions.images": ["Image"],
    "lattice.sessions.handoff": ["Handoff"],
    "lattice.sessions.listing": ["Session", "Sessions"],
    "lattice.sessions.reading": ["ConversationPage", "Prompt"],
    "lattice.sessions.resume": ["Resumption"],
    "lattice.sessions.stats": ["GROUPINGS", "Stats"],
    "lattice.sessions.steps": ["FileChange", "Step"],
    "lattice.sessions.show": ["Transcript", "Window"],
    "lattice.sessions.windows": ["DEFAULT_MATCHES", "DEFAULT_WINDOW_BYTES"],
    "lattice.sources.messages": ["Message"],
    "lattice.sources.registry": ["AGENTS"],
    "lattice.sync.exchange": ["SyncReport"],
    "lattice.sync.pull": ["PullReport"],
    "lattice.sync.push": ["PushReport"],
    "lattice.sync.remotes": ["AddedRemote"],
    "lattice.sync.tracking": ["RemoteState"],
    "lattice.vault.counters": ["Counters"],
    "lattice.vault.put": ["PutResult"],
    "lattice.vault.reduce": ["Reduction"],
    "lattice.vault.run": ["RunResult"],
    "lattice.verify.verify": ["Verification"],
}

if not TYPE_CHECKING:  # Or a type checker would accept any misspelled name.

    def __getattr__(name: str) -> object:
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


StrPath = str | os.PathLike[str]
T = TypeVar("T")

PAGE_SIZE = 200
HANDOFF_BUDGET = 2000
_WHOLE = slice(None)


class Store:
    """An open store. Use it from one thread at a time; any number of processes may share the folder.

    With no `path`, the store is found as the command line finds it. `progress` is called during long work.
    `settings` override `config.toml`, by dotted key, without being saved. A writer waits `lock_timeout`
    seconds for another writer, or by default for ever. `damaged` opens a store that has lost git's own
    files, so that `repair` can run. When a repack is due, `add` and `pull` do it before they return, or with
    `repack_in_background` start a process for it.

    Where a method takes `project`, it sees only what happened in that folder, below it or in its worktrees.
    """

    def __init__(
        self,
        path: StrPath | None = None,
        *,
        progress: Progress = silent,
        settings: Mapping[str, Any] | None = None,
        lock_timeout: float | None = None,
        damaged: bool = False,
        repack_in_background: bool = False,
    ) -> None:
        found = location.find_store() if path is None else location.resolve_store(Path(path))
        self._repository = Repository(found, progress, settings, damaged=damaged)
        self._lock_timeout = lock_timeout
        self._repack_in_background = repack_in_background

    @classmethod
    def init(cls, directory: StrPath = ".", *, roots: Sequence[StrPath] = ()) -> Self:
        """Creates `directory/.lattice`, and adds `roots` to what `add --all` reads. Safe to repeat."""
        return cls.create(Path(directory) / location.STORE_NAME, roots=roots)

    @classmethod
    def create(cls, path: StrPath, *, roots: Sequence[StrPath] = ()) -> Self:
        """Creates a store in the folder `path` itself. Otherwise the same as `init`."""
        folders = [location.existing_folder(root) for root in roots]
        location.create_store(location.resolve_store(Path(path)))
        store = cls(path)
        note_project(store.path)
        if folders:
            all_roots = {*store.config()["sources.roots"], *map(str, folders)}
            store.configure("sources.roots", sorted(all_roots))
        return store

    @classmethod
    def clone(
        cls, url: str, directory: StrPath, *, key: StrPath | None = None, progress: Progress = silent
    ) -> Self:
        """Creates `directory/.lattice` from a remote or another store, which becomes `origin`.

        `key` is the key file of an encrypted remote.
        """
        from lattice.sync.clone import clone

        clock.now()  # Refuses a wild clock before anything is written.
        store = cls(clone(url, Path(directory), progress, Path(key) if key else None), progress=progress)
        note_project(store.path)
        store._cache.refresh_or_warn()
        return store

    @property
    def path(self) -> Path:
        """The store's own folder, usually named `.lattice`."""
        return self._repository.path

    def close(self) -> None:
        """Closes the store's files. Leaving a `with` block does the same."""
        if "_cache" in vars(self):  # Do not load the cache only to close it.
            self._cache.close()
        self._repository.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Adding and reading

    def add(
        self,
        *paths: StrPath,
        stream: BinaryIO | None = None,
        discover: bool = False,
        everywhere: bool = False,
        adapter: str | None = None,
        message: str | None = None,
        redact: bool = True,
        force: bool = False,
        recheck: bool = False,
        dry_run: bool = False,
        automatic: bool = False,
        within: Sequence[StrPath] | None = None,
    ) -> AddReport:
        """Imports files, folders, a `stream`, or with `discover` every agent's logs, as one snapshot.

        `everywhere` discovers other projects' logs too. `adapter` names the format, instead of detecting
        it. `force` reads unchanged files too, and revives forgotten conversations. `recheck` also reports
        malformed records that are already stored. `automatic` marks a snapshot that `gc` may thin out.
        With `within`, nothing outside those folders is opened.
        """
        from lattice.ingest.add import add
        from lattice.ingest.job import AddOptions
        from lattice.ingest.roots import Roots

        options = AddOptions(
            discover=discover,
            everywhere=everywhere,
            adapter=adapter,
            message=message,
            redact=redact,
            force=force,
            recheck=recheck,
            dry_run=dry_run,
            automatic=automatic,
            feed_cache=nullcontext if dry_run else lambda: self._cache.import_feed(),
            allowed=None if within is None else Roots(tuple(map(Path, within))),
        )
        with self._writing():
            note_project(self.path)
            if not dry_run and not self._repository.cache_pointer.exists():
                self._cache.refresh_or_warn()  # So that searches have something to read during a long import.
            report = add(self._repository, paths, stream, options)
        if report.snapshot:  # An import that found nothing new need not load the search index.
            if not self._postpone_indexing(report):
                self._cache.refresh_or_warn()
            self._repack_if_due()
        return report

    def add_later(self, path: StrPath) -> None:
        """Leaves `path` for the next `add` or `commit`, without waiting for the lock."""
        self._repository.pending.defer_import(Path(path).absolute())

    def search(
        self,
        query: str,
        *,
        limit: int = DEFAULT_LIMIT,
        budget: int = DEFAULT_BUDGET,
        max_bytes: int | None = None,
        phrase: bool = False,
        role: str | None = None,
        kind: str | None = None,
        agent: str | None = None,
        tool: str | None = None,
        conversation: str | None = None,
        project: StrPath | None = None,
        branch: str | None = None,
        host: str | None = None,
        file: str | None = None,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        at: str | None = None,
        abstain: bool = True,
        debug: bool = False,
        channels: Collection[str] = CHANNELS,
        within: StrPath | None = None,
    ) -> Bundle:
        """Returns evidence for a question, within `budget` tokens (0 for any number) and `max_bytes` of JSON.

        `phrase` finds literal text. The arguments from `role` to `until` filter the results. `at` searches
        what an earlier snapshot held. With `abstain`, weak evidence gives no results, only the `nearest`.
        `debug` adds a trace of the ranking, and `channels` selects the retrievers. Nothing outside the
        project `within` is seen.
        """
        from lattice.search.options import make_options
        from lattice.search.pipeline import search

        visible = within or project
        conversation = self._conversation_id(conversation, visible) if conversation else None
        settings = self._repository.settings().search
        options = make_options(
            limit=limit,
            budget=budget,
            max_bytes=max_bytes,
            phrase=phrase,
            role=role,
            kind=kind,
            agent=agent,
            tool=tool,
            conversation=conversation,
            project=project if within else None,
            branch=branch,
            host=host,
            file=file,
            since=since,
            until=until,
            abstain=abstain,
            debug=debug,
            channels=channels,
            fusion=settings.fusion,
            reranker=settings.reranker,
        )
        commit = self._commit_id(at) if at else None
        return self._read(lambda cache: search(cache, query, options), visible, commit, around_damage=True)

    def show(
        self,
        name: str,
        *,
        context: int = 0,
        offset: int = 0,
        limit: int | None = None,
        grep: str | None = None,
        project: StrPath | None = None,
    ) -> Window | Transcript | SnapshotInfo:
        """Returns a record with `context` neighbours, an artifact, a conversation or a snapshot.

        `offset` and `limit` count bytes, or with `grep` matching lines. An artifact gives 8,192 bytes
        unless `limit` says otherwise. A conversation comes as a `Transcript`, or as a `Window` on its text
        if `offset`, `limit` or `grep` is given.
        """
        from lattice.history.names import resolve
        from lattice.sessions.show import show

        def query(cache: Cache) -> Window | Transcript | SnapshotInfo:
            return show(cache, resolve(cache, name), context=context, offset=offset, limit=limit, grep=grep)

        return self._read(query, project)

    def raw(self, name: str, *, project: StrPath | None = None) -> bytes:
        """Returns the stored bytes of a record, an artifact or a conversation."""
        from lattice.history.names import resolve
        from lattice.sessions.raw import raw

        return self._read(lambda cache: raw(cache, resolve(cache, name)), project)

    def raw_blocks(self, name: str, *, offset: int = 0, limit: int | None = None) -> Iterator[bytes]:
        """Yields the bytes that `raw` returns, or a range of them, a block at a time."""
        from lattice.history.names import resolve
        from lattice.sessions.raw import raw_blocks

        return self._read(lambda cache: raw_blocks(cache, resolve(cache, name), offset, limit))

    def kind_of(self, name: str) -> str:
        """Says what a name stands for: a `conversation`, a `record`, an `artifact` or a `snapshot`."""
        from lattice.history.names import kind_of

        return self._read(lambda cache: kind_of(cache, name))

    def dialogue(self, conversation: str) -> Transcript:
        """Returns what the person typed and what the agent said, without the turns that were undone."""
        from lattice.history.names import resolve_conversation
        from lattice.sessions.show import transcript

        return self._read(lambda cache: transcript(resolve_conversation(cache, conversation), dialogue=True))

    def page(
        self, name: str, number: int | None = None, *, size: int | None = PAGE_SIZE, prefer: str | None = None
    ) -> ConversationPage:
        """Returns about `size` messages of a conversation, or with None all, as steps for a person to read.

        Pages count from 1. Without `number`, it is the first, or the one that has the record `name`.
        With `prefer`, the start of a conversation's id, that record may be in several conversations.
        """
        from lattice.sessions.reading import read_page

        return self._read(lambda cache: read_page(cache, name, number, size, prefer))

    def images(self, record: str) -> list[Image]:
        """Returns the PNG, JPEG, GIF and WebP images that a record holds."""
        from lattice.sessions.reading import images

        return self._read(lambda cache: images(cache, record))

    def outline(self, conversation: str, *, size: int | None = PAGE_SIZE) -> list[Prompt]:
        """Returns the start of each of a conversation's prompts, with the number of its `page`."""
        from lattice.sessions.reading import outline

        return self._read(lambda cache: outline(cache, conversation, size))

    def activity(self, conversation: str) -> Activity:
        """Returns what a conversation did: the files that it edited, its commits, subagents and tokens."""
        from lattice.sessions.activity import activity

        return self._read(lambda cache: activity(cache, conversation))

    def ls(
        self, *, limit: int | None = None, within: StrPath | None = None, **filters: Unpack[SessionFilters]
    ) -> list[ConversationInfo]:
        """Returns at most `limit` conversations, subagents too, newest first.

        The filters are `since`, `until`, `project`, `branch`, `host`, `agent` and `file`. Whatever they say,
        nothing outside the project `within` is seen.
        """
        from lattice.sessions.filters import make_filter
        from lattice.sessions.listing import list_conversations

        return self._read(lambda cache: list_conversations(cache, make_filter(**filters), limit), within)

    def sessions(self, *, limit: int | None = None, **filters: Unpack[SessionFilters]) -> Sessions:
        """Returns what `ls` does, with each subagent folded into its parent, which it may match for."""
        from lattice.sessions.filters import make_filter
        from lattice.sessions.listing import list_sessions

        return self._read(lambda cache: list_sessions(cache, make_filter(**filters), limit))

    def stats(self, by: str = "day", **filters: Unpack[SessionFilters]) -> Stats:
        """Counts sessions, prompts, tool calls and tokens by `day`, `agent`, `model`, `project` or `tool`.

        The filters are those of `ls`. A reply that several lines or logs repeat counts once.
        """
        from lattice.sessions.filters import make_filter
        from lattice.sessions.stats import stats

        return self._read(lambda cache: stats(cache, make_filter(**filters), by))

    def export(
        self, conversation: str, *, format: str = "raw", project: StrPath | None = None
    ) -> Iterator[bytes]:
        """Yields a conversation in blocks, as `raw` (the source's bytes), `markdown` or `canonical`."""
        from lattice.history.names import resolve_conversation
        from lattice.sessions.export import export

        named = self._read(lambda cache: resolve_conversation(cache, conversation), project)
        return export(self._repository, named, format)

    def resume(self, conversation: str, *, folder: StrPath = ".", dry_run: bool = False) -> Resumption:
        """Puts back the files that a session's agent lacks, and returns the command that goes on with it.

        It starts nothing and overwrites nothing. The agent is to run in `folder` if the session's own is
        gone. With `dry_run`, nothing is written.
        """
        from lattice.sessions.resume import resume

        return self._read(lambda cache: resume(cache, conversation, Path(folder), dry_run=dry_run))

    @staticmethod
    def can_resume(agent: str) -> bool:
        """Says whether an agent can go on from a log that `resume` puts back."""
        from lattice.sources import registry

        return registry.agent(agent).is_resumable

    def handoff(
        self, conversation: str, *, budget: int = HANDOFF_BUDGET, project: StrPath | None = None
    ) -> Handoff:
        """Returns a brief of at most `budget` tokens, quoted from a session, for another agent."""
        from lattice.sessions.handoff import handoff

        return self._read(lambda cache: handoff(cache, conversation, budget), project)

    # Code. `folder` is any folder in the code's checkout, and relative paths start there.

    def why(self, target: str = "HEAD", *, folder: StrPath = ".", project: StrPath | None = None) -> Why:
        """Returns the conversations that wrote a commit, `A..B`, `FILE:LINE`, `FILE:FIRST-LAST` or `FILE`."""
        from lattice.blame.why import why

        return self._read(lambda cache: why(cache, Path(folder).absolute(), target), project)

    def blame(
        self,
        file: StrPath,
        *,
        first: int = 1,
        last: int | None = None,
        folder: StrPath = ".",
        tracked_only: bool = False,
        project: StrPath | None = None,
    ) -> Blame:
        """Returns a file's lines as they are now, from `first` to `last`, each with who wrote it.

        With `tracked_only`, `file` must be one of `tracked_files`, spelled as that gives it.
        """
        from lattice.blame.lines import blame

        start, name = Path(folder).absolute(), os.fspath(file)
        return self._read(
            lambda cache: blame(cache, start, name, first, last, tracked_only=tracked_only), project
        )

    def tracked_files(self, folder: StrPath = ".") -> list[str]:
        """Returns the regular files that git tracks, by their paths from the top of the checkout."""
        from lattice.blame.lines import tracked_files

        return tracked_files(Path(folder).absolute())

    # Tool results

    def put(
        self,
        data: bytes | str,
        *,
        tool: str | None = None,
        session: str | None = None,
        call: str | None = None,
        arguments: Any = None,
        error: bool = False,
        lease: int | None = None,
        agent: str | None = None,
        replace: bool = True,
        get_tool: str = "memory_get",
        cwd: StrPath | None = None,
    ) -> PutResult:
        """Archives a tool result, and returns what the model should see: the input, or a receipt.

        It does not raise when archiving fails. Without `replace` there is never a receipt. `lease`
        is a process whose life protects the session's results, and `get_tool` the tool that receipts name.
        `cwd` is the folder where the tool ran, by default the working directory.
        """
        from lattice.vault.put import ToolCall, put

        origin = ToolCall(
            tool=tool,
            session=session,
            call=call,
            arguments=arguments,
            error=error,
            agent=agent,
            cwd=os.fspath(cwd) if cwd else None,
        )
        return put(self._repository, data, origin, lease=lease, replace=replace, get_tool=get_tool)

    def run(self, command: Sequence[str], *, session: str | None = None) -> RunResult:
        """Runs a command, and archives all of its output as `put` does."""
        from lattice.vault.run import run

        return run(self._repository, command, session=session)

    def put_stream(
        self,
        blocks: Iterable[bytes],
        write: Callable[[bytes], object] | None = None,
        *,
        tool: str | None = None,
        session: str | None = None,
        call: str | None = None,
        error: bool = False,
        lease: int | None = None,
    ) -> PutResult:
        """Archives output of any size as `put` does. Unless a receipt replaces it, it goes to `write`."""
        from lattice.vault.put import ToolCall
        from lattice.vault.streaming import put_stream

        origin = ToolCall(tool=tool, session=session, call=call, error=error)
        return put_stream(self._repository, blocks, origin, write, lease=lease)

    def run_stream(
        self,
        command: Sequence[str],
        write: Callable[[bytes], object] | None = None,
        *,
        session: str | None = None,
    ) -> RunResult:
        """Runs a command as `run` does, but passes its output to `write` instead of keeping it in memory."""
        from lattice.vault.run import run

        return run(self._repository, command, session=session, write=write, keep_output=False)

    @staticmethod
    def put_without_store(
        blocks: Iterable[bytes], write: Callable[[bytes], object] | None, *, warning: str
    ) -> PutResult:
        """Stands in for `put_stream` where no store opens: passes the output on, and reports `warning`."""
        from lattice.vault.streaming import pass_on

        return pass_on(blocks, write, warning)

    @staticmethod
    def run_without_store(
        command: Sequence[str], write: Callable[[bytes], object] | None, *, warning: str
    ) -> RunResult:
        """Stands in for `run_stream` where no store opens: runs the command, and reports `warning`."""
        from lattice.vault.run import run_without_store

        return run_without_store(command, write, warning)

    def reduce(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        window: int,
        session: str | None = None,
        reserved_tokens: int = 0,
        get_tool: str = "memory_get",
        cwd: StrPath | None = None,
    ) -> Reduction:
        """Turns older tool results into receipts when `messages` crowd a context of `window` tokens.

        `reserved_tokens` are in the context but not in `messages`, as a system prompt may be.
        """
        from lattice.vault.reduce import reduce

        return reduce(
            self._repository,
            messages,
            window=window,
            session=session,
            reserved_tokens=reserved_tokens,
            get_tool=get_tool,
            cwd=cwd,
        )

    def lease(self, session: str, pid: int | None = None) -> None:
        """Protects a session's results from `gc` while a process, by default this one, lives."""
        from lattice.store.leases import Leases

        Leases(self.path).hold(session, os.getpid() if pid is None else pid)

    def release(self, session: str) -> None:
        """Ends a session's lease, so that `gc` may expire its results."""
        from lattice.store.leases import Leases

        Leases(self.path).release(session)

    def commit(self, message: str | None = None) -> str | None:
        """Folds whatever is pending into a snapshot, and returns its id if there was anything."""
        return self.add(message=message).snapshot

    # History

    def log(
        self, conversation: str | None = None, *, limit: int | None = None, stat: bool = False
    ) -> list[SnapshotInfo]:
        """Returns the snapshots, newest first, or those that changed `conversation`. `stat` adds counts."""
        from lattice.history.log import log

        if limit is not None and limit < 0:
            raise InvalidArgument(f"The number of snapshots must be 0 or more, not {limit}.")
        conversation_id = self._conversation_id(conversation) if conversation else None
        return log(self._repository, limit, conversation_id, stat=stat)

    def diff(
        self, old: str | None = None, new: str | None = None, *, stat: bool = False, part: slice = _WHOLE
    ) -> Diff:
        """Returns what changed between two snapshots, with the messages unless `stat` is set.

        By default `new` is HEAD, and `old` is the snapshot before `new`. With `part`, such as `slice(10)`,
        only those of the changes are read and described.
        """
        from lattice.history.diff import diff

        return diff(self._repository, old, new, stat=stat, part=part)

    def revision(self) -> str:
        """Returns a value that changes whenever something is added, removed or tagged. It is cheap."""
        from objects_format.ids import compound_id

        pending = self._repository.pending.observation_ids()
        return compound_id("", repr(self._repository.refs.own()), *pending)

    def tags(self) -> list[TagInfo]:
        """Returns every tag, with the snapshot that it names."""
        from lattice.history.tags import list_tags

        return list_tags(self._repository)

    def tag(self, name: str, snapshot: str | None = None) -> TagInfo:
        """Names a snapshot, and protects it from retention.

        Without `snapshot`, it commits what is pending and tags the result.
        """
        from lattice.history.tags import create_tag

        with self._writing():
            return create_tag(self._repository, name, snapshot)

    def untag(self, name: str) -> TagInfo:
        """Deletes a tag, here and on every machine that pulls this, and returns what it named."""
        from lattice.history.tags import delete_tag

        with self._writing():
            return delete_tag(self._repository, name)

    # Between machines

    def remotes(self, *, credentials: bool = True) -> dict[str, str]:
        """Returns each remote's URL by name. Without `credentials`, the URLs are safe to print."""
        remotes = self._repository.settings().remotes
        if credentials:
            return remotes
        from lattice.sync.transport.addresses import without_credentials

        return {name: without_credentials(url) for name, url in remotes.items()}

    def add_remote(
        self, name: str, url: str, *, force: bool = False, key: StrPath | None = None
    ) -> AddedRemote:
        """Adds a remote. The remote that the project's code goes to is refused, unless with `force`.

        With `key` it is encrypted, by the age identity in that file, which is created if it is missing.
        """
        from lattice.sync.remotes import add_remote

        return add_remote(self._repository, name, url, force=force, key=Path(key) if key else None)

    def remove_remote(self, name: str) -> None:
        """Removes a remote from the settings. No history is deleted, here or there."""
        from lattice.sync.remotes import remove_remote

        remove_remote(self._repository, name)

    def push(self, remote: str = "origin") -> PushReport:
        """Commits what is pending, and sends snapshots, tags and removals to a remote.

        Raises `Declined` if the remote has changes that must be pulled first.
        """
        from lattice.sync.push import push

        with self._writing():
            report = push(self._repository, remote)
        self._repository.sync_failures.clear()
        return report

    def pull(self, remote: str = "origin", *, prune: bool = False) -> PullReport:
        """Fetches a remote's history and merges it.

        Raises `Declined` if a removal made elsewhere would erase something here or take a conversation,
        unless `prune` allows that.
        """
        from lattice.sync.pull import pull

        with self._writing(refresh_cache=True):
            report = pull(self._repository, remote, prune=prune)
        if report.changed:
            self._repack_if_due()
        return report

    def sync(self, remote: str | None = None, *, background: bool = False) -> SyncReport:
        """Imports every agent's logs, then pulls from and pushes to `remote`, `origin` or the only remote.

        With `background`, a failure is also kept for `status` and `sync_failure`, and `gc` may thin out
        the snapshot.
        """
        from lattice.commit.warnings import warn
        from lattice.sync.exchange import SyncReport, default_remote, exchange

        try:
            added = self.add(discover=True, automatic=background)
            name = remote or default_remote(self.remotes())
            if name is None:
                self._repository.sync_failures.clear()
                return SyncReport(added)
            return SyncReport(added, *exchange(lambda: self.pull(name), lambda: self.push(name)))
        except Exception as error:
            if background:
                cause = str(error) if isinstance(error, LatticeError) else f"{type(error).__name__}: {error}."
                warn(self._repository, f"The last sync failed. {cause}", self._repository.sync_failures)
            raise

    def sync_failure(self) -> str | None:
        """Says why the last sync in the background failed, or returns None if a push has worked since."""
        failures = self._repository.sync_failures.notices()
        return failures[-1].message if failures else None

    # Removal

    def gc(self, *, dry_run: bool = False, **retention: int | str | None) -> GcReport:
        """Applies retention and frees the space. Keywords, such as `keep_last=5`, override `[retention]`."""
        from lattice.removal.gc import gc

        self._repository.config.require()
        overrides = {f"retention.{key}": value for key, value in retention.items() if value is not None}
        policy = self._repository.settings(overrides).retention
        with self._writing(refresh_cache=True):
            return gc(self._repository, policy, dry_run=dry_run)

    def repack(self, *, background: bool = False) -> int:
        """Stores old snapshots as deltas if that pays, and returns the bytes freed. It removes nothing.

        With `background`, a failure is not raised, but kept as a warning for `status`.
        """
        from lattice.commit.upkeep import repack_beside_writers, warning_of_failure

        with warning_of_failure(self._repository) if background else nullcontext():
            return repack_beside_writers(self._repository)
        return 0

    def forget(self, *names: str, dry_run: bool = False) -> ForgetReport:
        """Removes conversations or artifacts from all history."""
        from lattice.removal.forget import forget

        with self._writing(refresh_cache=True):
            return forget(self._repository, self._cache, names, dry_run=dry_run)

    def redact(
        self,
        secret: bytes | str | None = None,
        *,
        rescan: bool = False,
        record: str | None = None,
        dry_run: bool = False,
    ) -> RedactReport:
        """Removes secrets from all history, and keeps them out of later imports.

        Give `secret` (one on each line), or `rescan` to remove whatever today's rules find, or the name of
        a `record` to blank.
        """
        from lattice.removal.redact import redact

        with self._writing(refresh_cache=True):
            return redact(
                self._repository, self._cache, secret, rescan=rescan, record=record, dry_run=dry_run
            )

    # Health

    def verify(self, *, sources: bool = False) -> Verification:
        """Rehashes everything and repairs nothing. With `sources`, also compares this host's files."""
        from lattice.verify.verify import verify

        return verify(self._repository, sources=sources)

    def repair(self, *, dry_run: bool = False) -> RepairReport:
        """Mends what `verify` and `doctor` find, deletes nothing, and names what is gone for good."""
        from lattice.health.repair.run import repair

        self.close()
        report = repair(self._repository, dry_run=dry_run, lock_timeout=self._lock_timeout)
        if not dry_run:
            self._cache.refresh_or_warn()
        return report

    def status(self, *, project: StrPath | None = None) -> Status:
        """Returns what the store holds, its quota, the state of its remotes and any warnings."""
        from lattice.health.status import status, status_without_refs

        if project is None and self._repository.lost_refs():
            return status_without_refs(self._repository)
        return self._cache.read(_confined(status, project))

    def inspect(self) -> Inspection:
        """Returns counts by agent, a timeline and the top of the summary tree."""
        from lattice.health.inspection import inspect

        return self._read(inspect)

    def episodes(self) -> dict[str, Summary]:
        """Returns the leaves of the summary tree, keyed by the paths that a search's trace gives them."""
        from lattice.store.summaries import leaves

        root = self._repository.contents(self._repository.head()).summary
        return {leaf.path: leaf.summary for leaf in leaves(self._repository.objects, root)}

    def audit(self) -> list[AuditEntry]:
        """Returns the recent imports, newest first, with their errors and warnings."""
        from lattice.ingest.report import audit_log

        return audit_log(self._repository).entries()[::-1]

    def doctor(self) -> Diagnosis:
        """Checks the store, its settings and the hosts, and names a fix for each fault."""
        from lattice.health.doctor import doctor
        from lattice.health.host_checks import host_checks

        return doctor(self._repository, self._cache, host_checks(self.path))

    def reindex(self) -> str | None:
        """Derives `index/`, `summary/` and the cache afresh. Returns the snapshot, if one was needed."""
        from lattice.cache.folder import discard
        from lattice.commit.reindex import reindex

        with self._writing():
            snapshot = reindex(self._repository)
            discard(self._repository)
        self._cache.refresh()
        return snapshot

    # Settings and hosts

    def config(self) -> dict[str, Any]:
        """Returns every setting by dotted key."""
        return config.flatten(self._repository.settings())

    def setting(self, key: str) -> Any:
        """Returns one setting's value, or None if it has none. An unknown key raises `InvalidArgument`."""
        config.rule_for(key)
        return self.config().get(key)

    @staticmethod
    def parse_setting(key: str, text: str) -> Any:
        """Converts a setting's value, as a person types it, to the type that `configure` takes."""
        return config.parse_value(key, text)

    def configure(self, key: str, value: Any) -> None:
        """Saves a setting, or with None returns it to its default."""
        if key.startswith("remotes.") and value is not None:
            raise InvalidArgument(
                "A remote cannot be set as a setting.", "Use `lattice remote add NAME URL`."
            )
        self._repository.config.change({key: value})

    def fetch_model(self, folder: StrPath | None = None) -> Path:
        """Downloads the reranker's model, unless `folder` has it, and sets `search.reranker` to its place."""
        from lattice.search.reranking.model import fetch_model

        path = fetch_model(folder)
        self.configure("search.reranker", str(path))
        return path

    def mcp_config(self) -> dict[str, Any]:
        """Returns the settings that make an MCP client serve this store and import from its roots."""
        from lattice.install.mcp_settings import mcp_config

        return mcp_config(self.path, self._repository.settings().sources.roots)

    def shadowed_store(self) -> Path | None:
        """Returns the project store that commands in this folder would find if this one were not there."""
        return location.hidden_by(self.path)

    @staticmethod
    def install(
        host: str,
        *,
        everywhere: bool = False,
        store: StrPath | None = None,
        receipts: bool = True,
        sync: bool = False,
        dry_run: bool = False,
    ) -> InstallPlan:
        """Connects `claude`, `codex` or `pi` to a store, which is created if there is none.

        It edits the host's settings for the project around the working directory, or with `everywhere` the
        user's own. Without `receipts`, tool results are saved but never replaced. With `sync`, each
        session ends with a `sync` in the background. Returns the edits.
        """
        from lattice.install.plans import plan_install

        _check_host(host)
        path = None if store is None else Path(store)
        plan = plan_install(host, everywhere=everywhere, store=path, receipts=receipts, sync=sync)
        if not dry_run:
            plan.carry_out()
        return plan

    @staticmethod
    def uninstall(host: str, *, everywhere: bool = False, dry_run: bool = False) -> InstallPlan:
        """Takes what `install` added out of a host's settings, and returns the edits. The store stays."""
        from lattice.install.plans import plan_uninstall

        _check_host(host)
        plan = plan_uninstall(host, everywhere=everywhere)
        if not dry_run:
            plan.carry_out()
        return plan

    def take_notices(self) -> Notices:
        """Returns what the user should hear once about the store, and marks it as told."""
        return take_notices(self.path)

    def warn(self, message: str) -> None:
        """Records a warning for `status` to show. For callers, such as hooks, that have nowhere to print."""
        from lattice.commit.warnings import warn

        warn(self._repository, message)

    @cached_property
    def _cache(self) -> CacheManager:
        from lattice.cache.manager import CacheManager

        return CacheManager(self._repository)

    @contextmanager
    def _writing(self, *, refresh_cache: bool = False) -> Iterator[None]:
        """Holds the write lock, having first finished whatever an interrupted writer left half done.

        With `refresh_cache`, the cache catches up after a successful write. The lock is released first,
        so that other writers do not wait for the indexing.
        """
        clock.now()  # Refuses a wild clock before anything is written.
        with self._repository.write_lock(self._lock_timeout):
            note_folders(self.path)
            self._repository.pending.recover(self._repository.erasures)
            if self._repository.sweep_marker.exists():
                from lattice.removal.sweep import sweep

                sweep(self._repository)
            if refresh_cache:
                self._cache.clear_backlog()
            yield
        if refresh_cache:
            self._cache.refresh_or_warn()

    def _postpone_indexing(self, report: AddReport) -> bool:
        """Leaves a small import for the next reader to index, unless this process has the cache open."""
        from lattice.cache import backlog
        from lattice.cache.folder import CacheFolder

        if "_cache" in vars(self) or report.renewed:
            return False
        return backlog.postpone(CacheFolder.of(self._repository), report.events_added + report.observations)

    def _repack_if_due(self) -> None:
        from lattice.commit.upkeep import repack_if_due

        repack_if_due(self._repository, in_background=self._repack_in_background)

    def _read(
        self,
        query: Callable[[Cache], T],
        project: StrPath | None = None,
        at: bytes | None = None,
        *,
        around_damage: bool = False,
    ) -> T:
        """Runs `query` on the cache of the present or of the commit `at`, limited to `project` if given."""
        self._repository.require_history()  # Or a store with lost refs would answer that it holds nothing.
        return self._cache.read(_confined(query, project), at, around_damage=around_damage)

    def _conversation_id(self, name: str, project: StrPath | None = None) -> str:
        """Returns the full id of the conversation that `name` stands for."""
        from lattice.history.names import resolve_conversation

        return self._read(lambda cache: resolve_conversation(cache, name).conversation.id, project)

    def _commit_id(self, name: str) -> bytes:
        """Returns the id of the git commit behind a snapshot's id, a tag or `HEAD~N`."""
        from lattice.history.revisions import resolve_snapshot

        return resolve_snapshot(self._repository, name).name


if OPEN_FILES_BLOCK:
    from lattice.system.idle import close_when_idle

    close_when_idle(Store)


def _confined(query: Callable[[Cache], T], project: StrPath | None) -> Callable[[Cache], T]:
    """Returns `query` changed to see only `project`, or unchanged if there is no project."""
    if project is None:
        return query
    from lattice.cache.scope import confined

    return confined(query, project)


def _check_host(host: str) -> None:
    from lattice.install import HOSTS

    if host not in HOSTS:
        raise InvalidArgument(f"There is no host called {host!r}.", f"Use one of {', '.join(HOSTS)}.")
