"""Turns stored conversations into what a fresh `add` of their sources would store today.

History holds a growing log once for every snapshot, so the work is remembered chunk by chunk.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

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
from objects_format.framing import LABELS, Piece, relabelled, split_lines
from objects_format.grow_only_sets import Alias
from objects_format.ids import content_id


class _VersionKey(NamedTuple):
    """Identifies a stored version without holding what was read of it."""

    id: str
    tree: ObjectId
    index_tree: ObjectId | None


class ConversationRedactor:
    """Redacts whole conversations, and remembers the result for each version."""

    def __init__(self, objects: Objects, redactor: HistoryRedactor) -> None:
        self._objects = objects
        self._redactor = redactor
        self._chunks = _ChunkRedactor(objects, redactor)
        self._cleaned: dict[_VersionKey, _VersionKey] = {}
        self._latest: dict[str, Version] = {}
        self._find_erasures_once = cache(self._find_erasures)

    def clean(self, conversation: StoredConversation) -> StoredConversation:
        """Returns the redacted conversation, or the same object if nothing changes.

        Versions that differed only in a secret become one.
        """
        node = conversation.node
        versions: dict[str, Version] = {}
        facts: dict[str, VersionFacts] = {}
        for old in conversation.versions.values():
            new = self._version(conversation, old)
            known = self._facts(node.versions[old.id], old, new)
            versions[new.id] = new
            facts[new.id] = known.merge(facts.get(new.id, known))
        node = replace(
            node,
            sources=sorted(
                {replace(source, path=self._redactor.label(source.path)) for source in node.sources}
            ),
            versions=facts,
            session=self._redactor.optional_label(node.session),
        )
        if node == conversation.node:
            return conversation
        return union(None, StoredConversation(conversation.id, node, versions))

    def _facts(self, facts: VersionFacts, old: Version, new: Version) -> VersionFacts:
        """Returns a version's facts with its paths redacted, and today's rules if it now meets them."""
        label = self._redactor.label
        seen = [replace(place, path=label(place.path), pointer=label(place.pointer)) for place in facts.seen]
        now_meets_rules = (
            new.id != old.id
            and facts.rules < RULES_VERSION
            and self._breaks_rules(old)
            and not self._breaks_rules(new)
        )
        return VersionFacts(seen, RULES_VERSION if now_meets_rules else facts.rules)

    def _breaks_rules(self, version: Version) -> bool:
        """Tells whether today's rules find a secret in the version."""
        return any(self._chunks.breaks_rules(version.stored_chunk(name)) for name in version.files)

    def _version(self, conversation: StoredConversation, old: Version) -> Version:
        """Returns the redacted version with its index, and records its old id as an alias."""
        key = _VersionKey(old.id, old.tree, old.index)
        if key not in self._cleaned:
            new = self._rewrite(conversation, old)
            if new is not old:
                self._redactor.versions.add(Alias(old.id, new.id))
                # The index of a chunk that either of these versions has is reused.
                donors = [old, self._latest.get(conversation.id, old)]
                new = index_version(conversation.node.agent, new, donors)
                self._latest[conversation.id] = new
            self._cleaned[key] = _VersionKey(new.id, new.tree, new.index)
        return Version(self._objects, *self._cleaned[key])

    def _find_erasures(
        self, agent: str, name: str, stored: StoredChunk, calls: frozenset[str]
    ) -> frozenset[str]:
        """Tells the `HistoryRedactor` which records of a chunk are blanked or hold a copy of erased text.

        `calls` are the tool calls that printed something erased. They are returned as they stand after this
        chunk, since a call's result may be in the next.
        """
        eraser = LogEraser(self._redactor.erasures, agent, name, calls)
        chunk = read_chunk(self._objects, stored.blob, stored.spans)
        if eraser.may_change(chunk.data):
            for piece in _pieces(chunk):
                if (erased := eraser.erase(piece)) != piece.data:
                    self._redactor.erased[content_id(piece.data)] = erased
        return frozenset(eraser.printing_calls)

    def _rewrite(self, conversation: StoredConversation, version: Version) -> Version:
        """Writes the redacted version, without an index. Returns `version` itself if nothing changes."""
        manifest = version.manifest
        chunks = [version.stored_chunk(name) for name in version.files]
        eraser = LogEraser(self._redactor.erasures, conversation.node.agent, conversation.id)
        if eraser:
            calls: frozenset[str] = frozenset()
            for chunk in chunks:
                calls = self._find_erasures_once(conversation.node.agent, conversation.id, chunk, calls)
        count = len(manifest.chunks)
        body = self._chunks.clean(chunks[:count])
        sidecars = self._chunks.clean(chunks[count:])
        title = self._redactor.label(eraser.title(manifest.title)) if manifest.title else manifest.title
        cwd = self._redactor.optional_label(manifest.cwd)
        if (body + sidecars, title, cwd) == (chunks, manifest.title, manifest.cwd):
            return version
        writer = VersionWriter(self._objects)
        for number, chunk in enumerate(body + sidecars):
            writer.append(chunk, side=number >= len(body))
        return writer.finish(encoding=manifest.encoding, bom=manifest.bom, title=title, cwd=cwd)


def _pieces(chunk: Chunk) -> Iterable[Piece]:
    return (Piece(record.data) for record in chunk.records()) if chunk.spans is None else chunk.pieces()


class _ChunkRedactor:
    """Redacts chunks, and cuts them where a fresh import of the redacted log would."""

    def __init__(self, objects: Objects, redactor: HistoryRedactor) -> None:
        self._objects = objects
        self._redactor = redactor
        self.breaks_rules = cache(self._breaks_rules)
        self._label = cache(redactor.label)
        self._is_clean = cache(self._is_unchanged)
        self._rechunked = cache(self._rechunk)

    def clean(self, chunks: list[StoredChunk]) -> list[StoredChunk]:
        """Returns the chunks that replace a run of chunks.

        A marker moves the cuts after it. Once a cut falls where it did before, unchanged chunks are reused.
        """
        cleaned: list[StoredChunk] = []
        previous = None
        for chunk in chunks:
            last = cleaned[-1] if cleaned else None
            if last == previous and self._is_clean(chunk):
                cleaned.append(chunk)
            else:
                cleaned[-1:] = self._rechunked(last, chunk)
            previous = chunk
        return cleaned

    def _rechunk(self, last: StoredChunk | None, following: StoredChunk) -> list[StoredChunk]:
        """Redacts `following`, joins it to the already redacted `last`, and cuts the two anew."""
        opening = self._read(last) if last else Chunk(b"")
        chunk = self._read(following)
        if chunk.spans is None:
            cut = chunk_lines([*split_lines(opening.data), *self._lines(chunk)])
        else:
            cut = chunk_pieces([*opening.pieces(), *self._pieces(chunk)])
        larger = last if last and last.ref.size > following.ref.size else following
        return [write_chunk(self._objects, new, like=larger.blob) for new in cut]

    def _is_unchanged(self, stored: StoredChunk) -> bool:
        if self._redactor.leaves_records_alone:
            return True
        chunk = self._read(stored)
        labels = (getattr(span, name) for span in chunk.spans or () for name in LABELS)
        if any(self._label(text) != text for text in labels if text):
            return False
        if not self._redactor.may_change(chunk.data):
            return True
        parts = self._lines(chunk) if chunk.spans is None else (piece.data for piece in self._pieces(chunk))
        return b"".join(parts) == chunk.data

    def _breaks_rules(self, stored: StoredChunk) -> bool:
        return any(spans(piece.data) for piece in self._read(stored).pieces())

    def _lines(self, chunk: Chunk) -> Iterator[bytes]:
        return map(self._redactor.line, split_lines(chunk.data))

    def _pieces(self, chunk: Chunk) -> Iterator[Piece]:
        for piece in chunk.pieces():
            clean = self._redactor.framing if piece.framing else self._redactor.record
            yield relabelled(replace(piece, data=clean(piece.data)), self._label)

    def _read(self, stored: StoredChunk) -> Chunk:
        return read_chunk(self._objects, stored.blob, stored.spans)
