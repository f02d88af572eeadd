"""Stage 6 of an import: parses a version's records into events, and writes their index."""

from collections import Counter
from collections.abc import Iterable

from lattice.commit.index import ParseResults, index_version
from lattice.ingest.context import AdmittedLog, ImportContext
from lattice.ingest.job import Imported
from lattice.sources.model import ReadProblem
from lattice.sources.unread import unread_type
from lattice.store.versions import Version
from objects_format.content import ChunkRef, Conversation, Source, VersionFacts
from objects_format.derived import ChunkIndex

_LARGEST_EXTRACTED = 64 * 1024 * 1024
"""A file's extracts are held until it is done, so a larger file is left for the cache to read again."""


def index(context: ImportContext, admitted: AdmittedLog, version: Version, *, redactions: int) -> Imported:
    """Writes the version's index, and returns all that the merge and the report need to know of it.

    While the events are at hand, a worker also extracts what the cache will need of them.
    """
    job = context.job
    tally = _Tally(admitted, version)
    embedder = job.embedder if admitted.file.size < _LARGEST_EXTRACTED else None
    extracts: dict[str, bytes] = {}

    def on_chunk(name: str, index: ChunkIndex, reading: ParseResults) -> None:
        tally.count_chunk(name, index, reading)
        if embedder:
            from lattice.cache.extract import extract_for_import

            extracts[name] = extract_for_import(admitted.log.agent, index, reading, embedder)

    reusable: Iterable[Version] = ()
    if (
        admitted.stored
        and admitted.stored.node.agent == admitted.log.agent
        and not (job.recheck or job.force)
    ):
        reusable = admitted.stored.versions.values()
    indexed = index_version(admitted.log.agent, version, reusable, on_chunk)
    return Imported(
        conversation=admitted.conversation,
        node=_node(context, admitted, indexed),
        version=indexed.id,
        tree=indexed.tree,
        index=indexed.index,
        has_events=indexed.outline.events > 0,
        new_events=tally.new_events,
        new_records_without_events=tally.new_records_without_events,
        unread=tally.unread,
        redactions=redactions,
        problems=tally.problems,
        extracts={indexed.index_object(name): packed for name, packed in extracts.items()},
    )


def _node(context: ImportContext, admitted: AdmittedLog, version: Version) -> Conversation:
    """Returns the conversation's metadata as if `version` were its only version."""
    log, location = admitted.log, admitted.location
    return Conversation(
        agent=log.agent,
        sources=[Source(location.host, location.path)],
        versions={version.id: VersionFacts([location], context.rules_version)},
        session=context.redactor.clean_text(log.session) if log.session else None,
        parent=admitted.parent,
        former=admitted.former,
        successor=admitted.successor,
    )


class _Tally:
    """Counts what a version holds that its conversation did not, and collects its malformed records."""

    def __init__(self, admitted: AdmittedLog, version: Version) -> None:
        self.new_events = 0
        self.new_records_without_events = 0
        self.unread: Counter[str] = Counter()
        self._agent = admitted.log.agent
        self.problems: list[ReadProblem] = []
        self._version = version
        self._line_of_log = admitted.log.line or None
        self._first_lines = version.first_lines()
        self._stored_chunks: set[ChunkRef] = set()
        self._stored_records: set[str] = set()
        if admitted.stored:
            self._note_stored(admitted.stored.versions.values())

    def _note_stored(self, stored_versions: Iterable[Version]) -> None:
        """Notes the stored chunks. A shared chunk is skipped whole, so its records need not be read."""
        own_chunks = set(self._version.files.values())
        for stored in stored_versions:
            for name, chunk in stored.files.items():
                self._stored_chunks.add(chunk)
                if chunk not in own_chunks:
                    self._stored_records.update(record.id for record in stored.chunk_index(name).records)

    def count_chunk(self, name: str, index: ChunkIndex, reading: ParseResults) -> None:
        for record, reason in reading.errors:
            line = self._line_of_log if record.line is None else self._first_lines[name] + record.line
            where = record.file or record.pointer
            self.problems.append(ReadProblem(f"{where}: {reason}" if where else reason, line))
        if self._version.files[name] in self._stored_chunks:
            return
        malformed = {record.start for record, _ in reading.errors}
        for entry, record in zip(index.records, reading.records, strict=True):
            if entry.id in self._stored_records:
                continue
            self.new_events += len(entry.events)
            if not entry.events and entry.start not in malformed:
                self.new_records_without_events += 1
                if kind := unread_type(self._agent, record):
                    self.unread[kind] += 1
