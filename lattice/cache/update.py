"""Brings the catalog and the text index from one snapshot to another, by the difference of their trees."""

from typing import TYPE_CHECKING

from msgspec import Struct

from lattice.cache.catalog import Catalog
from lattice.cache.extract import ChunkExtract, ChunkTask, Extractor, extract_stored
from lattice.cache.indexing import TextWriter, artifact_passages
from lattice.cache.parsed import artifact_key
from lattice.cache.tables.branches import Branches
from lattice.cache.tables.chunks import ChunkRow, Chunks
from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.events import Events
from lattice.cache.tables.observations import ArtifactRow, Artifacts, Observations
from lattice.cache.tables.table import AddedChunk
from lattice.cache.tables.versions import Versions
from lattice.cache.textindex import Appender
from lattice.commit.stale import as_read_today
from lattice.errors import StoreDamaged
from lattice.sources.registry import AGENTS
from lattice.store.contents import Contents, StoredConversation
from lattice.store.notices import note_unknown_agent
from lattice.store.repository import Repository
from lattice.store.versions import Version
from objects_format.derived import DERIVER

if TYPE_CHECKING:
    from lattice.cache.prepared import Prepared


class _NewChunk(Struct, frozen=True):
    """A chunk that is not in the catalog yet."""

    row: ChunkRow
    agent: str
    session: str | None


class Update:
    """One pass over the changes, inside the catalog's transaction."""

    def __init__(self, repository: Repository, catalog: Catalog, appender: Appender, embedder: str) -> None:
        self._repository = repository
        self._catalog = catalog
        self._texts = TextWriter(catalog, appender)
        self._extractor = Extractor.for_update(embedder)

    def lost_text(self) -> bool:
        """Whether the index now holds a text that is nowhere in the store, and so must be rebuilt."""
        return self._texts.has_stale_text()

    def conversations(self, old: Contents, new: Contents, prepared: "Prepared | None") -> None:
        """Follows every conversation that was added, changed, indexed again or removed."""
        changed = {name for name, _, _ in new.conversations.changes_since(old.conversations)}
        changed |= {name for name, _, _ in new.index.changes_since(old.index)}
        unread: list[_NewChunk] = []
        for done, name in enumerate(sorted(changed), 1):
            try:
                stored = new.conversation(name)
                chunks = self._replace_conversation(name, stored and as_read_today(stored))
            except StoreDamaged as error:
                self._catalog.note_damage(error.message)
                continue
            # Prepared chunks go in at once, so that tantivy's threads work while the next are read.
            # A version's chunks must go in in order, so they all wait if any is not prepared.
            if prepared and all(chunk.row.derived in prepared for chunk in chunks):
                for chunk in chunks:
                    self._add_chunk(chunk, prepared.take(chunk.row.derived))
                self._repository.progress("Indexing", done, len(changed))
            else:
                unread += chunks
        self._read_and_add(unread)
        for name in changed:
            for slot in self._catalog.table(Versions).slots(name).values():
                self._catalog.table(Branches).mark_abandoned(slot)

    def _replace_conversation(self, name: str, conversation: StoredConversation | None) -> list[_NewChunk]:
        """Sets the rows of a conversation and of its versions, and returns the chunks still to be added."""
        self._catalog.table(Conversations).remove(name)
        slots = self._assign_slots(name, conversation)
        if conversation is None:
            return []
        for table in self._catalog.tables.values():
            table.add_conversation(conversation, slots)
        node = conversation.node
        if node.agent not in AGENTS:
            note_unknown_agent(self._repository.path, node.agent)
        new_chunks = []
        for version in conversation.newest_first:
            wanted = _chunk_rows(slots[version.id], version)
            kept = self._keep_matching_chunks(slots[version.id], wanted)
            new_chunks += [_NewChunk(row, node.agent, node.session) for row in wanted[kept:]]
        return new_chunks

    def _assign_slots(self, name: str, conversation: StoredConversation | None) -> dict[str, int]:
        """Stores a conversation's versions, removes those that it no longer has, and returns their slots."""
        versions = self._catalog.table(Versions)
        old_slots = versions.slots(name)
        staying = conversation.versions if conversation else {}
        freed = [slot for version, slot in old_slots.items() if version not in staying]
        slots = {}
        if conversation:
            for age, version in enumerate(conversation.newest_first):
                slot = old_slots.get(version.id)
                if slot is None and freed:
                    # A grown version takes the slot of the one it replaced, and so the chunks they share.
                    slot = freed.pop()
                if slot is not None and versions.is_subagent(slot) != conversation.is_subagent:
                    self._keep_matching_chunks(slot, [])  # Its prompts change their speaker.
                slots[version.id] = versions.put(slot, conversation, version, age)
        for slot in freed:
            self._keep_matching_chunks(slot, [])
            versions.remove(slot)
        return slots

    def _keep_matching_chunks(self, slot: int, wanted: list[ChunkRow]) -> int:
        """Removes a slot's chunks from the first that differs from `wanted`, and counts the rest."""
        chunks = self._catalog.table(Chunks)
        present = chunks.of_version(slot)
        for number, chunk in enumerate(present):
            if number >= len(wanted) or chunk != wanted[number]:
                self._texts.note_removed(self._catalog.table(Events).keys_from(chunk))
                chunks.remove_from(chunk)
                return number
        return len(present)

    def _read_and_add(self, chunks: list[_NewChunk]) -> None:
        tasks = [ChunkTask(chunk.agent, chunk.row) for chunk in chunks]
        extracts = extract_stored(self._repository.objects, self._extractor, tasks)
        total_bytes = sum(chunk.row.size for chunk in chunks)
        done_bytes = 0
        for chunk, extract in zip(chunks, extracts, strict=True):
            self._add_chunk(chunk, extract)
            done_bytes += chunk.row.size
            self._repository.progress("Reading to index", done_bytes, total_bytes)

    def _add_chunk(self, chunk: _NewChunk, extract: ChunkExtract) -> None:
        if extract.damage:
            self._catalog.note_damage(extract.damage)
        for key, text in extract.texts.items():
            self._texts.add(key, text.passages, text.vectors)
        chunk_id = self._catalog.table(Chunks).add(chunk.row, extract.record_ids)
        added = AddedChunk(chunk_id, chunk.row.slot, chunk.session)
        for table_type in self._extractor.tables:
            table = self._catalog.table(table_type)
            table.add_chunk(added, extract.for_table(table))

    def observations(self, old: Contents, new: Contents, pending: list[str]) -> None:
        """Follows every observation that was added, changed or removed, in the snapshot or in `pending/`."""
        observations = self._catalog.table(Observations)
        now_pending = set(pending)
        changed = {name for name, _, _ in new.observations.changes_since(old.observations)}
        changed |= observations.pending() ^ now_pending
        maybe_unobserved: set[str] = set()
        for done, name in enumerate(sorted(changed), 1):
            if artifact := observations.remove(name):
                maybe_unobserved.add(artifact)
            try:
                self._add_observation(name, new, is_pending=name in now_pending)
            except StoreDamaged as error:
                self._catalog.note_damage(error.message)
            self._repository.progress("Indexing tool results", done, len(changed))
        for artifact in maybe_unobserved:
            self._texts.note_removed(self._catalog.table(Artifacts).remove_if_unobserved(artifact))

    def _add_observation(self, name: str, contents: Contents, *, is_pending: bool) -> None:
        """Adds an observation if the store has it. A pending one is later than the snapshot's, and wins."""
        pending = self._repository.observation(name) if is_pending else None
        observation = pending or contents.observation(name)
        if observation:
            self._add_artifact(observation.artifact, contents)
            self._catalog.table(Observations).add(observation, is_pending=pending is not None)

    def _add_artifact(self, artifact: str, contents: Contents) -> None:
        artifacts = self._catalog.table(Artifacts)
        if artifacts.has(artifact):
            return
        data = self._repository.artifact(artifact, contents)
        if data is None:
            raise StoreDamaged(f"The artifact {artifact} is missing.")
        key = artifact_key(data)
        self._texts.add(key, artifact_passages(data))
        artifacts.insert([ArtifactRow(artifact, key, len(data))])


def _chunk_rows(slot: int, version: Version) -> list[ChunkRow]:
    index_is_current = version.outline.deriver == DERIVER
    rows = []
    for name, first_line in version.first_lines().items():
        blob, spans = version.chunk_objects(name)
        derived = version.index_object(name) if index_is_current else None
        rows.append(ChunkRow(slot, name, blob, spans, derived, version.files[name].size, first_line))
    return rows
