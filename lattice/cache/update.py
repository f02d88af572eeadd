"""Brings the catalog and the text index from one snapshot to another, by tree diff."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from lattice.cache import extract
from lattice.cache.catalog import Catalog
from lattice.cache.extract import ChunkTask, Extracted
from lattice.cache.schema import OTHER_LANE, SLOT_BITS, call_name
from lattice.cache.textindex import Appender, Passage
from lattice.errors import StoreDamaged
from lattice.store.contents import Contents, StoredConversation
from lattice.store.repository import Repository
from lattice.store.versions import Version
from lattice.system.batches import PARALLEL_BYTES, batched
from objects_format.content import Conversation, Observation
from objects_format.derived import DERIVER

if TYPE_CHECKING:
    from lattice.cache.prepared import Prepared


_INSERT_CONVERSATION = "INSERT INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
_REPLACE_VERSION = "REPLACE INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_INSERT_CHUNK = "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_INSERT_EVENT = """
    INSERT INTO events VALUES (
        ?, ?, ?, ?, ?, ?, nullif(?, -1), ?, ?,
        nullif(?, -1), nullif(?, ''), ?, ?, ?, nullif(?, ''), nullif(?, ''), ?
    )
"""


class _NewChunk(Struct, frozen=True):
    slot: int
    name: str
    first_line: int
    session: str | None
    task: ChunkTask


class Update:
    """One pass, inside the catalog's transaction."""

    def __init__(self, repository: Repository, catalog: Catalog, appender: Appender, embedder: str) -> None:
        self._repository = repository
        self._db = catalog.db
        self._appender = appender
        self._embedder = embedder
        self._dropped: set[int] = set()
        self._added: set[int] = set()
        self._was_empty = not catalog.state().passages

    def lost_text(self) -> bool:
        """Whether the index now holds a text that is nowhere in the store, and so must be rebuilt."""
        return not all(map(self._is_listed, self._dropped))

    def _is_listed(self, key: int) -> bool:
        query = "SELECT 1 FROM events WHERE key = :key UNION ALL SELECT 1 FROM artifacts WHERE key = :key"
        return self._db.execute(query, {"key": key}).fetchone() is not None

    def conversations(self, old: Contents, new: Contents, prepared: "Prepared | None") -> None:
        changed = {name for name, _, _ in new.conversations.changes_since(old.conversations)}
        changed |= {name for name, _, _ in new.index.changes_since(old.index)}
        unread: list[_NewChunk] = []
        for done, name in enumerate(sorted(changed), 1):
            try:
                chunks = self._conversation(name, new.conversation(name))
            except StoreDamaged as error:
                self._note_damage(error.message)
                continue
            # What is ready goes in at once, so that tantivy's threads work while the next is read.
            # A version's chunks must go in in order, so a conversation waits for any that is not.
            if prepared and all(chunk.task.derived in prepared for chunk in chunks):
                for chunk in chunks:
                    self._add_chunk(chunk, prepared.take(chunk.task.derived))
                self._repository.progress("Indexing", done, len(changed))
            else:
                unread += chunks
        self._read_and_add(unread)

    def _read_and_add(self, chunks: list[_NewChunk]) -> None:
        tasks = [chunk.task for chunk in chunks]
        total, done = sum(task.size for task in tasks), 0
        for chunk, extracted in zip(chunks, self._extract(tasks), strict=True):
            self._add_chunk(chunk, extracted)
            done += chunk.task.size
            self._repository.progress("Reading to index", done, total)

    def _conversation(self, name: str, conversation: StoredConversation | None) -> list[_NewChunk]:
        """Sets the conversation's rows, and returns the chunks still to be read."""
        slots = dict(self._db.execute("SELECT version, slot FROM versions WHERE conversation = ?", (name,)))
        staying = conversation.versions if conversation else {}
        spare = [slot for version, slot in slots.items() if version not in staying]
        chunks: list[_NewChunk] = []
        self._db.execute("DELETE FROM conversations WHERE id = ?", (name,))
        if conversation:
            self._db.execute(_INSERT_CONVERSATION, _row(conversation))
            for age, version in enumerate(conversation.newest_first):
                # A grown version takes the slot of the one it replaced, and with it the rows they share.
                slot = slots.get(version.id) or (spare.pop() if spare else None)
                chunks += self._version(slot, conversation, version, age)
        for slot in spare:
            self._keep_chunks(slot, [])
            self._db.execute("DELETE FROM versions WHERE slot = ?", (slot,))
        return chunks

    def _version(
        self, slot: int | None, conversation: StoredConversation, version: Version, age: int
    ) -> list[_NewChunk]:
        seen, node = conversation.sighting(version), conversation.node
        cited = (conversation.id, version.id, age, node.agent, seen.path, seen.pointer, seen.line)
        row = (slot, *cited, node.session, node.parent, version.manifest.cwd)
        slot = self._db.execute(_REPLACE_VERSION, row).lastrowid
        return self._changed_chunks(slot or 0, node, version)

    def _changed_chunks(self, slot: int, node: Conversation, version: Version) -> list[_NewChunk]:
        is_current, chunks = version.outline.deriver == DERIVER, []
        for name, first_line in version.first_lines().items():
            index = version.index_object(name) if is_current else None
            task = ChunkTask(node.agent, *version.chunk_objects(name), index, version.files[name].size)
            chunks.append(_NewChunk(slot, name, first_line, node.session, task))
        return chunks[self._keep_chunks(slot, chunks) :]

    def _keep_chunks(self, slot: int, wanted: list[_NewChunk]) -> int:
        """Drops the slot's chunks from the first that is not wanted, and returns how many are left."""
        query = "SELECT name, blob, spans, derived FROM chunks WHERE slot = ? ORDER BY name"
        wishes = ((chunk.name, chunk.task.blob, chunk.task.spans, chunk.task.derived) for chunk in wanted)
        rows = self._db.execute(query, (slot,)).fetchall()
        for kept, row in enumerate(rows):
            if row != next(wishes, None):
                self._drop_chunks(slot, row[0])
                return kept
        return len(rows)

    def _drop_chunks(self, slot: int, first_name: str) -> None:
        query = "SELECT first_prose, first_other FROM chunks WHERE slot = ? AND name = ?"
        prose, other = self._db.execute(query, (slot, first_name)).fetchone()
        self._drop_events(prose, (slot << SLOT_BITS) + OTHER_LANE)
        self._drop_events(other, (slot + 1) << SLOT_BITS)
        dropped = "FROM chunks WHERE slot = ? AND name >= ?"
        self._db.execute(f"DELETE FROM results WHERE chunk IN (SELECT id {dropped})", (slot, first_name))
        self._db.execute(f"DELETE {dropped}", (slot, first_name))

    def _drop_events(self, first: int, end: int) -> None:
        self._dropped.update(self._column("SELECT key FROM events WHERE id >= ? AND id < ?", first, end))
        self._db.execute("DELETE FROM events WHERE id >= ? AND id < ?", (first, end))

    def _extract(self, tasks: list[ChunkTask]) -> Iterator[Extracted]:
        objects = self._repository.objects
        if sum(task.size for task in tasks) <= PARALLEL_BYTES:
            return (extract.extract_chunk(objects, self._embedder, task) for task in tasks)
        from lattice.system.workers import parallel_map

        batches = batched(tasks, lambda task: task.size)
        jobs = ((objects.folder, self._embedder, batch) for batch in batches)
        return chain.from_iterable(parallel_map(extract.extract_in_worker, jobs))

    def _add_chunk(self, chunk: _NewChunk, extracted: Extracted) -> None:
        if extracted.damage:
            self._note_damage(extracted.damage)
        for key, text in extracted.texts.items():
            self._add_text(key, text.passages, text.vectors)
        task, lane = chunk.task, chunk.slot << SLOT_BITS
        turns = sum(is_turn for is_turn, _ in extracted.events)
        prose, other = self._next_id(lane), self._next_id(lane + OTHER_LANE)
        ids = prose, other, prose + turns, other + len(extracted.events) - turns
        row = (chunk.slot, chunk.name, task.blob, task.spans, task.derived, chunk.first_line, *ids)
        number = self._db.execute(_INSERT_CHUNK, (*row, extracted.records)).lastrowid
        self._add_results(chunk, number, extracted.results, first_turn=prose - lane)
        rows = []
        for is_turn, event in extracted.events:
            rows.append((prose if is_turn else other, number, prose + is_turn - lane, *event))
            prose, other = prose + is_turn, other + (not is_turn)
        self._db.executemany(_INSERT_EVENT, rows)

    def _add_results(
        self, chunk: _NewChunk, number: int | None, results: list[extract.ExtractedResult], first_turn: int
    ) -> None:
        rows = (
            (name, chunk.slot, number, result.start, result.line, first_turn + result.turns)
            for result in results
            for name in result.receipts or filter(None, [call_name(chunk.session, result.call)])
        )
        self._db.executemany("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?)", rows)

    def _next_id(self, lane: int) -> int:
        query = "SELECT max(id) FROM events WHERE id >= ? AND id < ?"
        (last,) = self._db.execute(query, (lane, lane + OTHER_LANE)).fetchone()
        return lane if last is None else int(last) + 1

    def _add_text(
        self, key: int, passages: Iterable[Passage], vectors: Iterable[tuple[int, bytes]] = ()
    ) -> None:
        """Call it before adding the text's rows. A text whose rows were just dropped is still indexed."""
        if key not in self._added and (self._was_empty or not (key in self._dropped or self._is_listed(key))):
            self._added.add(key)
            for passage in passages:
                self._appender.add(key, passage)
            for start, vector in vectors:
                self._db.execute("INSERT INTO vectors VALUES (?, ?, ?)", (key, start, vector))

    def observations(self, old: Contents, new: Contents, pending: list[str]) -> None:
        """An observation that is pending and in the snapshot too is the pending one, which is the later."""
        were_pending = set(self._column("SELECT id FROM observations WHERE pending"))
        changed = {name for name, _, _ in new.observations.changes_since(old.observations)}
        are_pending = set(pending)
        artifacts: set[str] = set()
        names = sorted(changed | (were_pending ^ are_pending))
        for done, name in enumerate(names, 1):
            artifacts.update(self._column("SELECT artifact FROM observations WHERE id = ?", name))
            self._db.execute("DELETE FROM observations WHERE id = ?", (name,))
            try:
                waiting = self._repository.observation(name) if name in are_pending else None
                if observation := waiting or new.observation(name):
                    self._add_observation(observation, new, is_pending=waiting is not None)
            except StoreDamaged as error:
                self._note_damage(error.message)
            self._repository.progress("Indexing tool results", done, len(names))
        for artifact in artifacts:
            if not self._db.execute("SELECT 1 FROM observations WHERE artifact = ?", (artifact,)).fetchone():
                self._dropped.update(self._column("SELECT key FROM artifacts WHERE id = ?", artifact))
                self._db.execute("DELETE FROM artifacts WHERE id = ?", (artifact,))

    def _add_observation(self, observation: Observation, contents: Contents, *, is_pending: bool) -> None:
        artifact = observation.artifact
        if not self._db.execute("SELECT 1 FROM artifacts WHERE id = ?", (artifact,)).fetchone():
            data = self._repository.artifact(artifact, contents)
            if data is None:
                raise StoreDamaged(f"The artifact {artifact} is missing.")
            key, passages = extract.extract_artifact(data)
            self._add_text(key, passages)
            self._db.execute("INSERT INTO artifacts VALUES (?, ?, ?)", (artifact, key, len(data)))
        row = (observation.id, artifact, observation.time, observation.agent, observation.tool, is_pending)
        origin = (observation.session, call_name(observation.session, observation.call), observation.cwd)
        self._db.execute("INSERT INTO observations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row + origin)

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [value for (value,) in self._db.execute(query, parameters)]

    def _note_damage(self, message: str) -> None:
        """One bad object must not make the rest unsearchable; searches warn of it instead."""
        self._db.execute("INSERT OR IGNORE INTO damage VALUES (?)", (message,))


def _row(conversation: StoredConversation) -> tuple[object, ...]:
    node, newest = conversation.node, conversation.newest
    extent = newest.outline.events, newest.outline.start, newest.outline.end
    paths = msgspec.json.encode(sorted({source.path for source in node.sources} - {""})).decode()
    return conversation.id, node.agent, newest.title, *extent, len(node.versions), node.parent, paths
