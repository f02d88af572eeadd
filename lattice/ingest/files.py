"""Reads source files into versions. This is the part of an import that workers share."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from lattice.commit.erasure.erasures import Erasures
from lattice.commit.erasure.logs import LogCleaner
from lattice.commit.index import Reading, index_version
from lattice.errors import StoreDamaged
from lattice.git.objects import Objects
from lattice.git.packs import PackFragment, PackWriter
from lattice.ingest.admission import PRIVATE, Admission
from lattice.ingest.identity import current_id, original_id
from lattice.ingest.job import FileResult, Imported, Job, SourceFile, damage, printable_path
from lattice.ingest.logs import LogWriter
from lattice.redaction import Redactor
from lattice.sources import reader
from lattice.sources.model import OVERWRITTEN, Log, ReadProblem, Skipped
from lattice.store.contents import Contents, StoredConversation
from lattice.store.versions import Version
from objects_format.content import RULES_VERSION, Conversation, Source, SourceLocation, VersionFacts
from objects_format.derived import ChunkIndex
from objects_format.ledgers import ExpiredVersion

_LARGEST_PREPARED = 64 * 1024 * 1024
"""A file's extracts are held until it is done, so a larger one is left for the cache to read again."""
_READ_ATTEMPTS = 3


def import_in_worker(task: tuple[Job, list[SourceFile]]) -> tuple[list[FileResult], PackFragment]:
    job, files = task
    with closing(Objects(job.objects)) as objects, objects.writing() as pack:
        importer = FileImporter(job, objects, pack)
        return [importer.import_file(file) for file in files], pack.hand_over()


class FileImporter:
    def __init__(self, job: Job, objects: Objects, pack: PackWriter) -> None:
        self._job = job
        self._objects = objects
        self._pack = pack
        objects.mends = job.force
        self._base = Contents(objects, job.base)
        self._cleaner = Redactor(job.redact, job.removals.secrets)
        self._erasures = Erasures(job.removals)
        self._admission = Admission(job)

    def import_file(self, file: SourceFile) -> FileResult:
        """Starts again if the file is overwritten meanwhile, so that no mixture of two texts is kept."""
        if self._admission.is_private_file(file.path):
            return FileResult(file, left_out=PRIVATE)
        for _ in range(_READ_ATTEMPTS):
            written = len(self._pack.places)
            source = reader.read(Path(file.path), adapter=self._job.adapter, allowed=self._job.allowed)
            result = self._import(file, source)
            if OVERWRITTEN not in result.problems:
                return result
            self._pack.truncate(written)
        return FileResult(file, problems=[OVERWRITTEN])

    def import_stream(self, stream: BinaryIO) -> FileResult:
        return self._import(SourceFile("", named=True), reader.read_stream(stream, adapter=self._job.adapter))

    def _import(self, file: SourceFile, source: Iterable[Log | ReadProblem | Skipped]) -> FileResult:
        result = FileResult(file)
        for found in source:
            if isinstance(found, ReadProblem):
                result.problems.append(found)
            elif isinstance(found, Skipped):
                result.unread = found
            else:
                try:
                    self._import_log(found, result)
                except StoreDamaged as error:
                    result.problems.append(damage(error))
        return result

    def _import_log(self, log: Log, result: FileResult) -> None:
        log = replace(log, pieces=list(log.pieces))
        if refusal := self._admission.refusal(log, result.file):
            result.left_out = refusal
            return None
        name = self._name(log.agent, log.identity)
        parent = self._name(log.agent, log.parent) if log.parent else ""
        if name is None or (parent is None and not self._base.conversations.get(name)):
            return _pass_over(result, "was forgotten, and is passed over; `lattice add --force` revives it")
        stored, written = self._base.conversation(name), len(self._pack.places)
        sighting = SourceLocation(self._job.host, self._stored_path(result.file.path), log.pointer, log.line)
        cleaner = LogCleaner(self._erasures, log.agent, name, rules=self._job.redact)
        writer = LogWriter(self._objects, cleaner)
        rules = RULES_VERSION if self._job.redact else 0
        earlier = _grown_from(stored, sighting, rules) if stored and not self._job.force else None
        version = writer.write(log, earlier)
        is_stored = stored is not None and version.id in stored.versions
        if not is_stored and ExpiredVersion(name, version.id) in self._job.removals.expired_versions:
            self._pack.truncate(written)
            return _pass_over(result, "has expired, and is passed over until it grows")
        news = _News(version, stored, log.line)
        donors = stored.versions.values() if stored and not (self._job.recheck or self._job.force) else ()
        version = self._index(log.agent, version, donors, news, result)
        facts = VersionFacts([sighting], rules)
        session = self._cleaner.clean_text(log.session) if log.session else None
        node = Conversation(
            log.agent, [Source(sighting.host, sighting.path)], {version.id: facts}, session, parent or None
        )
        counts = news.events, news.skipped, writer.redactions
        result.imported.append(Imported(name, node, version.id, version.tree, version.index, *counts))
        result.problems += news.problems
        result.has_events |= version.outline.events > 0
        return None

    def _index(
        self, agent: str, version: Version, donors: Iterable[Version], news: "_News", result: FileResult
    ) -> Version:
        """While the events are at hand, also extracts what the cache will want of them."""
        embedder = self._job.embedder if result.file.size < _LARGEST_PREPARED else None
        extracts: dict[str, bytes] = {}

        def on_chunk(name: str, index: ChunkIndex, reading: Reading) -> None:
            news.note(name, index, reading)
            if embedder:
                from lattice.cache.extract import extract_events
                from lattice.cache.prepared import pack

                extracts[name] = pack(extract_events(index, reading.events, embedder))

        version = index_version(agent, version, donors, on_chunk)
        result.extracts += [(version.index_object(name), packed) for name, packed in extracts.items()]
        return version

    def _name(self, agent: str, identity: tuple[bytes | str, ...]) -> str | None:
        """The conversation's id, or None if it is to stay forgotten."""
        original = original_id(agent, identity)
        name = current_id(original, self._job.removals.forgotten_conversations)
        return name if name == original or self._job.force or self._base.conversations.get(name) else None

    def _stored_path(self, path: str) -> str:
        return self._cleaner.clean_text(printable_path(path))


def _pass_over(result: FileResult, why: str) -> None:
    result.removed += 1
    result.problems.append(ReadProblem(f"this conversation {why}", warning=True))


def _grown_from(stored: StoredConversation, place: SourceLocation, rules: int) -> Version | None:
    """The newest version read from that path, unless weaker rules than `rules` cleaned it."""
    for version in stored.newest_first:
        facts = stored.node.versions[version.id]
        if facts.rules >= rules and any(seen.path == place.path for seen in facts.seen):
            return version
    return None


class _News:
    """Counts what a version holds that its conversation did not, as its chunks are indexed."""

    def __init__(self, version: Version, stored: StoredConversation | None, line: int) -> None:
        self.events = self.skipped = 0
        self.problems: list[ReadProblem] = []
        self._line = line or None
        self._first_lines = version.first_lines()
        self._known = set(_records_outside(stored, version)) if stored else set()
        self._stored_chunks = (
            {ref for v in stored.versions.values() for ref in v.files.values()} if stored else set()
        )
        self._version = version

    def note(self, name: str, index: ChunkIndex, reading: Reading) -> None:
        for record, reason in reading.errors:
            line = self._line if record.line is None else self._first_lines[name] + record.line
            where = record.file or record.pointer
            self.problems.append(ReadProblem(f"{where}: {reason}" if where else reason, line))
        if self._version.files[name] in self._stored_chunks:
            return
        malformed = {record.start for record, _ in reading.errors}
        new = [record for record in index.records if record.id not in self._known]
        self.events += sum(len(record.events) for record in new)
        self.skipped += sum(not record.events and record.start not in malformed for record in new)


def _records_outside(stored: StoredConversation, version: Version) -> Iterator[str]:
    """The ids of the stored records in chunks that `version` does not share."""
    shared = set(version.files.values())
    for other in stored.versions.values():
        for name, ref in other.files.items():
            if ref not in shared:
                yield from (record.id for record in other.chunk_index(name).records)
