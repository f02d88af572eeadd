"""Stage 4 of an import: takes secrets and erased text out of a log, before anything is hashed."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from lattice.commit.erasure.logs import LogRedactor
from lattice.ingest.context import AdmittedLog, ImportContext
from lattice.sources.model import Log
from lattice.store.versions import Version
from lattice.system.batches import batched
from objects_format.content import ChunkRef
from objects_format.framing import Piece
from objects_format.ids import content_id


class RedactedLog:
    """A log that is redacted as it is read. `redactions` is complete once everything has been read.

    A log that has only grown begins with `unchanged_chunks`, the names of chunks of the version `earlier`.
    `lines` then holds what follows them. It is None for a log that is a document, which has `pieces`.
    """

    def __init__(self, log: Log, redactor: LogRedactor, earlier: Version | None) -> None:
        self._redactor = redactor
        self.original = log
        self.earlier = earlier
        self.redactions = 0
        self.unchanged_chunks: list[str] = []
        self.lines = None if log.lines is None else self._redact_lines(self._skip_unchanged(iter(log.lines)))
        self.pieces = self._redact_pieces(log.pieces)
        self.sidecars = self._redact_pieces(log.sidecars)

    @property
    def title(self) -> str | None:
        return self._redact_text(self.original.title)

    @property
    def cwd(self) -> str | None:
        return self._redact_text(self.original.cwd)

    def _skip_unchanged(self, lines: Iterator[bytes]) -> Iterable[bytes]:
        """Lists the stored chunks that the log still begins with, and returns the lines after them.

        Where a chunk ends can depend on the line after it. So a chunk counts as unchanged only once the
        next has matched too, and the last never does.
        """
        if self.earlier is None:
            return lines
        previous_name = None
        previous_lines: list[bytes] = []
        for name, stored in islice(self.earlier.files.items(), len(self.earlier.manifest.chunks)):
            chunk_lines = list(islice(lines, stored.lines))
            if stored.spans or not self._matches(chunk_lines, stored):
                return chain(previous_lines, chunk_lines, lines)
            if previous_name:
                self.unchanged_chunks.append(previous_name)
            previous_name = name
            previous_lines = chunk_lines
        return chain(previous_lines, lines)

    def _matches(self, lines: list[bytes], stored: ChunkRef) -> bool:
        """Returns whether the lines would be stored as this chunk.

        They may have to be redacted to tell: keeping a hash of the source would let a reader test guesses.
        """
        if content_id(b"".join(lines)) == stored.id:
            return True
        redacted, _ = self._redactor.clean_lines(lines)
        return content_id(b"".join(redacted)) == stored.id

    def _redact_lines(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        for batch in batched(lines, len):
            redacted, count = self._redactor.clean_lines(batch)
            self.redactions += count
            yield from redacted

    def _redact_pieces(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        for piece in pieces:
            redacted, count = self._redactor.clean_piece(piece)
            self.redactions += count
            yield redacted

    def _redact_text(self, text: str | None) -> str | None:
        return self._redactor.clean_text(text) if text else None


def redact(context: ImportContext, admitted: AdmittedLog) -> RedactedLog:
    """Returns the log as it may be stored."""
    log = admitted.log
    redactor = LogRedactor(context.erasures, log.agent, admitted.conversation, rules=context.job.redact)
    return RedactedLog(log, redactor, _grown_from(context, admitted))


def _grown_from(context: ImportContext, admitted: AdmittedLog) -> Version | None:
    """Returns the newest version that came from the same path and was redacted by rules at least as new."""
    stored = admitted.stored
    if stored is None or context.job.force:
        return None
    for version in stored.newest_first:
        facts = stored.node.versions[version.id]
        has_same_path = any(location.path == admitted.location.path for location in facts.seen)
        if has_same_path and facts.rules >= context.rules_version:
            return version
    return None
