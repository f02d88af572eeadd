"""Decides whether a conversation may enter the store: not if it is private, ignored or another project's."""

from collections.abc import Iterator
from pathlib import Path

from lattice.ingest.job import FileOutcome, Job, SourceFile
from lattice.sources import reader
from lattice.sources.model import Log
from lattice.sources.naming import records_of
from lattice.sources.projects import Project, names_a_folder, start_folder
from lattice.sources.sidecars import session_log
from lattice.store import private
from objects_format.framing import Record

PRIVATE = FileOutcome("kept out", "is a private session (LATTICE_PRIVATE)")
_IGNORED = FileOutcome("kept out", "worked in a folder of ignore.projects")
_OTHER_PROJECT = FileOutcome("other project", "belongs to another project; --everywhere takes it")
_NO_PROJECT = FileOutcome("other project", "names no folder; --everywhere takes it")


class Admission:
    """Applies the private marks, `ignore.projects` and the project's folders to the logs of one import."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._store = job.objects.parent
        self._project = Project(job.scope.project_folders)
        self._ignored = Project(job.scope.ignored_folders)
        self._visits: dict[tuple[Project, str], bool] = {}

    def is_private_file(self, path: str) -> bool:
        """Returns whether a hook marked this log as private, or the session whose folder it lies in."""
        session = session_log(path)
        if session and private.is_private(self._store, Path(session).stem, Path(session)):
            return True
        return private.is_private(self._store, None, Path(path))

    def refusal(self, log: Log, file: SourceFile) -> FileOutcome | None:
        """Returns why the conversation stays out, or None.

        `log.pieces` must be a list, since it may be read here.
        """
        if self._is_private(log):
            return PRIVATE
        if file.ignorable and self._is_ignored(log, file.path):
            return _IGNORED
        if file.project_only and not self._worked_in(self._project, log, file.path):
            return _OTHER_PROJECT if names_a_folder(log, Path(file.path)) else _NO_PROJECT
        return None

    def _is_private(self, log: Log) -> bool:
        if private.is_private(self._store, log.session):
            return True
        origins = [name for name in (*(log.parent or ()), log.forked_from) if isinstance(name, str)]
        if not any(private.is_private(self._store, session) for session in origins):
            return False
        private.mark_private(self._store, log.session)  # Its own subagents and forks name only it.
        return True

    def _is_ignored(self, log: Log, path: str) -> bool:
        folders = self._job.scope.ignored_folders
        if not folders:
            return False
        start = start_folder(log, Path(path))
        if start and private.is_ignored(self._store, map(str, folders), start):
            return True
        return self._worked_in(self._ignored, log, path)

    def _worked_in(self, project: Project, log: Log, path: str) -> bool:
        """Returns whether the agent began in the project, or began above it and went in.

        A subagent follows its session.
        """
        if project.has_start_of(log, Path(path)):
            return True
        start = project.parent_started_in(log, Path(path))
        if start is None:
            return False
        if log.lines is None:
            return project.is_visited(log.agent, records_of(log.pieces), start)
        logs = filter(None, (session_log(path), path))
        return any(self._file_visits(project, log.agent, name, start) for name in logs)

    def _file_visits(self, project: Project, agent: str, path: str, start: Path) -> bool:
        if (project, path) not in self._visits:
            self._visits[project, path] = project.is_visited(agent, self._lines_of(path), start)
        return self._visits[project, path]

    def _lines_of(self, path: str) -> Iterator[Record]:
        """Yields a log's lines.

        It opens the file a second time, since the import's own lines can be read only once.
        """
        if self._job.allowed and not self._job.allowed(path):
            return
        for found in reader.read(Path(path), adapter=self._job.adapter, allowed=self._job.allowed):
            if isinstance(found, Log):
                yield from map(Record, found.lines or ())
