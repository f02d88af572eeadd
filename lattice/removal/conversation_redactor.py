"""Turns stored conversations into what a fresh `add` of their sources would store today.

History holds a growing log once for every snapshot, so the work is remembered chunk by chunk.
"""

from collections.abc import Iterable, Iterator
from functools import cache

from msgspec.structs import replace

from lattice.commit.draft import union
from lattice.commit.erasure.logs import LogEraser
from lattice.commit.index import index_version
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.redaction import spans
from lattice.removal.history_redactor import HistoryRedactor
from lattice.store.contents import StoredConversation
from lattice.store.versions import StoredChunk, Version, VersionWriter, read_chunk, write_chunk
from objects_format.chunking import Chunk, chunk_lines, chunk_pieces
from objects_format.content import RULES_VERSION, VersionFacts
from objects_format.framing import Piece, split_lines
from objects_format.ids import content_id
from objects_format.ledgers import Alias


class ConversationCleaner:
    def __init__(self, objects: Objects, scrubber: HistoryRedactor) -> None:
        self._objects = objects
        self._scrubber = scrubber
        self._chunks = _ChunkCleaner(objects, scrubber)
        self._cleaned: dict[tuple[ObjectId, ObjectId | None], tuple[str, ObjectId, ObjectId | None]] = {}
        self._latest: dict[str, Version] = {}
        self._erase_in = cache(self._erase)

    def clean(self, conversation: StoredConversation) -> StoredConversation:
        """Versions that differed only in a secret become one."""
        node, label = conversation.node, self._scrubber.label
        versions: dict[str, Version] = {}
        facts: dict[str, VersionFacts] = {}
        for old in conversation.versions.values():
            new = self._version(conversation, old)
            known = self._facts(node.versions[old.id], old, new)
            versions[new.id], facts[new.id] = new, known.merge(facts.get(new.id, known))
        node = replace(
            node,
            sources=sorted({replace(source, path=label(source.path)) for source in node.sources}),
            versions=facts,
            session=self._scrubber.optional_label(node.session),
        )
        if node == conversation.node:
            return conversation
        return union(None, StoredConversation(conversation.id, node, versions))

    def _facts(self, facts: VersionFacts, old: Version, new: Version) -> VersionFacts:
        seen = [replace(place, path=self._scrubber.label(place.path)) for place in facts.seen]
        caught_up = (
            new.id != old.id
            and facts.rules < RULES_VERSION
            and self._breaks_rules(old)
            and not self._breaks_rules(new)
        )
        return VersionFacts(seen, RULES_VERSION if caught_up else facts.rules)

    def _breaks_rules(self, version: Version) -> bool:
        return any(self._chunks.breaks_rules(version.stored_chunk(name)) for name in version.files)

    def _version(self, conversation: StoredConversation, old: Version) -> Version:
        key = old.tree, old.index
        if key not in self._cleaned:
            new = self._rewrite(conversation, old)
            if new is not old:
                self._scrubber.versions.add(Alias(old.id, new.id))
                donors = [old, self._latest.get(conversation.id, old)]
                new = self._latest[conversation.id] = index_version(conversation.node.agent, new, donors)
            self._cleaned[key] = new.id, new.tree, new.index
        return Version(self._objects, *self._cleaned[key])

    def _erase(self, agent: str, name: str, stored: StoredChunk, calls: frozenset[str]) -> frozenset[str]:
        """Tells the scrubber what erasures make of a chunk. `calls` carry over from one to the next."""
        eraser = LogEraser(self._scrubber.erasures, agent, name, calls)
        chunk = read_chunk(self._objects, stored.blob, stored.spans)
        for piece in _pieces(chunk) if eraser.may_change(chunk.data) else ():
            if (erased := eraser.erase(piece)) != piece.data:
                self._scrubber.erased[content_id(piece.data)] = erased
        return frozenset(eraser.printing_calls)

    def _rewrite(self, conversation: StoredConversation, version: Version) -> Version:
        manifest, chunks = version.manifest, [version.stored_chunk(name) for name in version.files]
        eraser = LogEraser(self._scrubber.erasures, conversation.node.agent, conversation.id)
        calls: frozenset[str] = frozenset()
        for chunk in chunks if eraser else ():
            calls = self._erase_in(conversation.node.agent, conversation.id, chunk, calls)
        count = len(manifest.chunks)
        body, sides = self._chunks.clean(chunks[:count]), self._chunks.clean(chunks[count:])
        title = self._scrubber.optional_label(manifest.title and eraser.title(manifest.title))
        cwd = self._scrubber.optional_label(manifest.cwd)
        if (body + sides, title, cwd) == (chunks, manifest.title, manifest.cwd):
            return version
        writer = VersionWriter(self._objects)
        for number, chunk in enumerate(body + sides):
            writer.append(chunk, side=number >= len(body))
        return writer.finish(encoding=manifest.encoding, bom=manifest.bom, title=title, cwd=cwd)


def _pieces(chunk: Chunk) -> Iterable[Piece]:
    return (Piece(record.data) for record in chunk.records()) if chunk.spans is None else chunk.pieces()


class _ChunkCleaner:
    def __init__(self, objects: Objects, scrubber: HistoryRedactor) -> None:
        self._objects = objects
        self._scrubber = scrubber
        self.breaks_rules = cache(self._breaks_rules)
        self._is_clean = cache(self._check)
        self._continued = cache(self._continue)

    def clean(self, chunks: list[StoredChunk]) -> list[StoredChunk]:
        """A marker moves the cuts after it. Once a cut falls where it did before, so do the rest."""
        cleaned: list[StoredChunk] = []
        previous = None
        for chunk in chunks:
            last = cleaned[-1] if cleaned else None
            if last == previous and self._is_clean(chunk):
                cleaned.append(chunk)
            else:
                cleaned[-1:] = self._continued(last, chunk)
            previous = chunk
        return cleaned

    def _continue(self, last: StoredChunk | None, following: StoredChunk) -> list[StoredChunk]:
        """Cuts anew from the start of `last`, which is clean, to the end of `following`."""
        opening, chunk = self._read(last) if last else Chunk(b""), self._read(following)
        if chunk.spans is None:
            cut = chunk_lines([*split_lines(opening.data), *self._lines(chunk)])
        else:
            cut = chunk_pieces([*opening.pieces(), *self._pieces(chunk)])
        return [write_chunk(self._objects, new) for new in cut]

    def _check(self, stored: StoredChunk) -> bool:
        chunk = self._read(stored)
        if not self._scrubber.may_change(chunk.data):
            return True
        parts = self._lines(chunk) if chunk.spans is None else (piece.data for piece in self._pieces(chunk))
        return b"".join(parts) == chunk.data

    def _breaks_rules(self, stored: StoredChunk) -> bool:
        return any(spans(piece.data) for piece in self._read(stored).pieces())

    def _lines(self, chunk: Chunk) -> Iterator[bytes]:
        return map(self._scrubber.line, split_lines(chunk.data))

    def _pieces(self, chunk: Chunk) -> Iterator[Piece]:
        for piece in chunk.pieces():
            clean = self._scrubber.framing if piece.framing else self._scrubber.record
            yield replace(piece, data=clean(piece.data))

    def _read(self, stored: StoredChunk) -> Chunk:
        return read_chunk(self._objects, stored.blob, stored.spans)
