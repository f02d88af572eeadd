"""Brings the catalog and the text index from one snapshot to another, by the difference of their trees."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from itertools import accumulate

from msgspec import Struct, msgpack

from lattice.cache.catalog import Catalog
from lattice.cache.extract import ChunkExtract, ChunkTask, Extractor, extract_listed, extract_stored
from lattice.cache.indexing import TextWriter, artifact_passages
from lattice.cache.parsed import artifact_key
from lattice.cache.tables.branches import Branches, ChunkPlaces
from lattice.cache.tables.chunks import ChunkRow, Chunks
from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.events import Events
from lattice.cache.tables.observations import ArtifactRow, Artifacts, Observations
from lattice.cache.tables.results import Results
from lattice.cache.tables.table import AddedChunk
from lattice.cache.tables.versions import Versions
from lattice.cache.textindex import Appender
from lattice.commit.stale import as_read_today
from lattice.errors import StoreDamaged
from lattice.git.refs import ObjectId
from lattice.sources.branches import abandoned_positions
from lattice.sources.registry import AGENTS
from lattice.store.contents import Contents, StoredConversation
from lattice.store.notices import note_unknown_agent
from lattice.store.repository import Repository
from lattice.store.versions import Version
from objects_format.derived import DERIVER


class _ChangedVersion(Struct, frozen=True):
    """A version that keeps its first `kept` chunks in the catalog, and needs the `new` ones added."""

    slot: int
    agent: str
    session: str | None
    kept: int
    new: list[ChunkRow]


class Update:
    """One pass over the changes, inside the catalog's transaction."""

    def __init__(self, repository: Repository, catalog: Catalog, appender: Appender, embedder: str) -> None:
        self._repository = repository
        self._catalog = catalog
        self._texts = TextWriter(catalog, appender)
        self._extractor = Extractor.for_update(embedder)
        self._followed: dict[str, tuple[ObjectId, ObjectId | None] | None] = {}
        """The `trees` of each conversation that `follow` has taken."""
        self._observed: set[str | None] = set()
        """Sessions that had an observation when the update began, though it may be out for the moment."""
        self._unlinked: list[int] = []
        """The chunks that were added before their session had an observation."""

    def lost_text(self) -> bool:
        """Whether the index now holds a text that is nowhere in the store, and so must be rebuilt."""
        return self._texts.has_stale_text()

    def follow(self, conversation: StoredConversation, extracts: Mapping[ObjectId, bytes]) -> None:
        """Takes one conversation ahead of the rest. `extracts` are by the id of each chunk's index."""
        self._followed[conversation.id] = conversation.trees
        for version in self._replace_conversation(conversation.id, as_read_today(conversation)):
            encoded = [extracts.get(chunk.derived or b"", b"") for chunk in version.new]
            if all(encoded):
                self._add_chunks(version, (msgpack.decode(each, type=ChunkExtract) for each in encoded))
            else:
                self._read_and_add([version])

    def conversations(self, old: Contents, new: Contents) -> None:
        """Follows every conversation that was added, changed, indexed again or removed."""
        changed = {name for name, _, _ in new.conversations.changes_since(old.conversations)}
        changed |= {name for name, _, _ in new.index.changes_since(old.index)}
        unread: list[_ChangedVersion] = []
        for name in sorted(changed.union(self._followed)):
            try:
                if self._followed.get(name) != (new.conversations.get(name), new.index.get(name)):
                    stored = new.conversation(name)
                    unread += self._replace_conversation(name, stored and as_read_today(stored))
            except StoreDamaged as error:
                self._catalog.note_damage(error.message)
        self._read_and_add(unread)

    def _replace_conversation(
        self, name: str, conversation: StoredConversation | None
    ) -> list[_ChangedVersion]:
        """Sets the rows of a conversation and of its versions, and returns those whose chunks differ."""
        self._catalog.table(Conversations).remove(name)
        slots = self._assign_slots(name, conversation)
        if conversation is None:
            return []
        self._catalog.table(Conversations).add(conversation)
        node = conversation.node
        if node.agent not in AGENTS:
            note_unknown_agent(self._repository.path, node.agent)
        changed = []
        for version in conversation.newest_first:
            slot = slots[version.id]
            wanted = _chunk_rows(slot, version)
            present = self._catalog.table(Chunks).of_version(slot)
            if wanted != present:
                kept = self._keep_matching_chunks(present, wanted)
                changed.append(_ChangedVersion(slot, node.agent, node.session, kept, wanted[kept:]))
        return changed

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
                    self._remove_chunks(slot)  # Its prompts change their speaker.
                slots[version.id] = versions.put(slot, conversation, version, age)
        for slot in freed:
            self._remove_chunks(slot)
            versions.remove(slot)
        return slots

    def _remove_chunks(self, slot: int) -> None:
        self._keep_matching_chunks(self._catalog.table(Chunks).of_version(slot), [])

    def _keep_matching_chunks(self, present: list[ChunkRow], wanted: list[ChunkRow]) -> int:
        """Removes a slot's chunks from the first that differs from `wanted`, and counts the rest."""
        for number, chunk in enumerate(present):
            if number >= len(wanted) or chunk != wanted[number]:
                self._texts.note_removed(self._catalog.table(Events).keys_from(chunk))
                self._catalog.table(Chunks).remove_from(chunk)
                return number
        return len(present)

    def _read_and_add(self, versions: list[_ChangedVersion]) -> None:
        tasks = [ChunkTask(version.agent, chunk) for version in versions for chunk in version.new]
        with closing(self._extracts(tasks)) as extracts:
            for version in versions:
                self._add_chunks(version, extracts)

    def _extracts(self, tasks: list[ChunkTask]) -> Generator[ChunkExtract, None, None]:
        extracts = extract_stored(self._repository.objects, self._extractor, tasks, self._texts)
        sizes = list(accumulate(task.chunk.size for task in tasks))
        for done_bytes, extract in zip(sizes, extracts, strict=True):
            self._repository.progress("Reading to index", done_bytes, sizes[-1])
            yield extract

    def _add_chunks(self, version: _ChangedVersion, extracts: Iterator[ChunkExtract]) -> None:
        """Adds a version's new chunks, taking one of `extracts` for each, and marks its abandoned events."""
        places: dict[int, ChunkPlaces] = {}
        for chunk, extract in zip(version.new, extracts, strict=False):
            places[self._add_chunk(chunk, version.session, extract)] = extract.places
        if version.kept:
            places = self._with_earlier_places(version.slot, places)
        positions = abandoned_positions([place for each in places.values() for place in each.places])
        if positions or version.kept:
            records = [(chunk, start) for chunk, each in places.items() for start in each.starts]
            self._catalog.table(Events).set_abandoned(version.slot, {records[at] for at in positions})

    def _add_chunk(self, chunk: ChunkRow, session: str | None, extract: ChunkExtract) -> int:
        if extract.damage:
            self._catalog.note_damage(extract.damage)
        for key, text in extract.texts.items():
            self._texts.add(key, text.passages, text.vectors)
        added = AddedChunk(self._catalog.table(Chunks).add(chunk, extract.record_ids), chunk.slot, session)
        for table_type in self._extractor.tables:
            table = self._catalog.table(table_type)
            table.add_chunk(added, extract.for_table(table))
        return added.id

    def _with_earlier_places(self, slot: int, new: dict[int, ChunkPlaces]) -> dict[int, ChunkPlaces]:
        """Returns the places of all of a grown version's records. The first time, it reads the old again."""
        branches = self._catalog.table(Branches)
        branches.add(new)
        if unread := self._catalog.table(Chunks).with_ids(branches.chunks_without_row(slot)):
            extracts = extract_listed(self._repository.objects, Extractor([], places=True), unread)
            branches.add({chunk.id: extract.places for chunk, extract in extracts})
        return branches.of_version(slot)

    def observations(self, old: Contents, new: Contents, pending: list[str]) -> None:
        """Follows every observation that was added, changed or removed, in the snapshot or in `pending/`."""
        observations = self._catalog.table(Observations)
        now_pending = set(pending)
        changed = {name for name, _, _ in new.observations.changes_since(old.observations)}
        changed |= observations.pending() ^ now_pending
        maybe_unobserved: set[str] = set()
        for done, name in enumerate(sorted(changed), 1):
            if removed := observations.remove(name):
                maybe_unobserved.add(removed.artifact)
                self._observed.add(removed.session)
            try:
                self._add_observation(name, new, is_pending=name in now_pending)
            except StoreDamaged as error:
                self._catalog.note_damage(error.message)
            self._repository.progress("Indexing tool results", done, len(changed))
        for artifact in maybe_unobserved:
            self._texts.note_removed(self._catalog.table(Artifacts).remove_if_unobserved(artifact))

    def link_results(self) -> None:
        """Reads the results in the logs of each session that has just got its first observation."""
        results, chunks = self._catalog.table(Results), self._catalog.table(Chunks).with_ids(self._unlinked)
        for chunk, extract in extract_listed(self._repository.objects, Extractor([Results]), chunks):
            results.add_chunk(AddedChunk(chunk.id, chunk.slot, chunk.session), extract.for_table(results))

    def _add_observation(self, name: str, contents: Contents, *, is_pending: bool) -> None:
        """Adds an observation if the store has it. A pending one is later than the snapshot's, and wins."""
        pending = self._repository.observation(name) if is_pending else None
        observation = pending or contents.observation(name)
        if observation:
            self._add_artifact(observation.artifact, contents)
            observations, session = self._catalog.table(Observations), observation.session
            if session and session not in self._observed and not observations.has_session(session):
                self._unlinked += [chunk.id for chunk in self._catalog.table(Chunks).of_session(session)]
            observations.add(observation, is_pending=pending is not None)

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
