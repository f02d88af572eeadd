"""`diff`: what changed between two snapshots. Only the chunks that differ are read."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from lattice.history.revisions import resolve_snapshot
from lattice.sources.messages import Message, messages_of
from lattice.store.contents import Contents, StoredConversation
from lattice.store.parts import read_content
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, read_commit
from lattice.store.versions import Version
from lattice.system import clock
from objects_format.content import ChunkRef, Observation, Source
from objects_format.framing import Record
from objects_format.ids import content_id

Change = Literal["added", "changed", "removed"]


class _RecordKey(NamedTuple):
    id: str
    line: int | None


class ConversationIds(Struct, frozen=True):
    added: list[str]
    changed: list[str]
    removed: list[str]


class ArtifactIds(Struct, frozen=True):
    added: list[str]
    removed: list[str]


class ConversationChange(Struct, frozen=True, kw_only=True):
    """How one conversation changed. `messages` are the new ones in order, and empty for a `stat`."""

    id: str
    change: Change
    agent: str
    title: str
    messages_added: int
    messages_removed: int
    sources_added: list[Source]
    messages: list[Message]


class ArtifactChange(Struct, frozen=True, kw_only=True):
    """An artifact that was added or removed, described by the observation that came or went with it."""

    id: str
    change: Change
    bytes: int
    tool: str | None = None
    arguments: str | None = None
    time: str | None = None
    error: bool = False


class Diff(Struct, frozen=True, kw_only=True):
    """The changes between two snapshots. `old` and `new` are their ids; `old` is None before the first."""

    old: str | None
    new: str
    conversations: ConversationIds
    artifacts: ArtifactIds
    conversation_changes: list[ConversationChange]
    artifact_changes: list[ArtifactChange]

    @property
    def size(self) -> int:
        """The number of conversations and artifacts that changed, whether or not all are described."""
        return sum(map(len, (*astuple(self.conversations), *astuple(self.artifacts))))


def diff(repository: Repository, old: str | None, new: str | None, *, stat: bool, part: slice) -> Diff:
    """Returns what changed from the snapshot `old` to `new`.

    `new` is HEAD by default, and `old` its first parent. `old` alone may also read `A..B`. Only a `part`
    of the changes is described, conversations before artifacts, but the ids are complete.
    """
    first, last = _resolve_range(repository, old, new)
    before = repository.contents(first)
    after = repository.contents(last)
    changed = list(after.conversations.changes_since(before.conversations))
    artifacts = list(_artifact_changes(before, after))
    described = [*(name for name, _, _ in changed), *sorted(artifacts, key=_oldest_first)][part]
    return Diff(
        old=first.snapshot.id if first else None,
        new=last.snapshot.id,
        conversations=ConversationIds(
            added=[name for name, was, _ in changed if not was],
            changed=[name for name, was, now in changed if was and now],
            removed=[name for name, _, now in changed if not now],
        ),
        artifacts=ArtifactIds(added=_ids(artifacts, "added"), removed=_ids(artifacts, "removed")),
        conversation_changes=[
            _conversation_change(before.conversation(name), after.conversation(name), stat)
            for name in described
            if isinstance(name, str)
        ],
        artifact_changes=[each for each in described if isinstance(each, ArtifactChange)],
    )


def _oldest_first(artifact: ArtifactChange) -> tuple[str, str]:
    return artifact.time or "", artifact.id


def _resolve_range(repository: Repository, old: str | None, new: str | None) -> tuple[Commit | None, Commit]:
    """Returns the older and the newer commit to compare."""
    if old and new is None and ".." in old:
        old, new = (name or "HEAD" for name in old.split("..", 1))
    last = resolve_snapshot(repository, "HEAD" if new is None else new)
    if old is not None:
        return resolve_snapshot(repository, old), last
    parents = last.snapshot.parents
    first = read_commit(repository.objects, parents[0]) if parents else None
    return first, last


def _ids(changes: list[ArtifactChange], kind: str) -> list[str]:
    return [change.id for change in changes if change.change == kind]


def _conversation_change(
    before: StoredConversation | None, after: StoredConversation | None, stat: bool
) -> ConversationChange:
    subject = after or before
    assert subject is not None
    change: Change = "changed"
    if before is None:
        change = "added"
    elif after is None:
        change = "removed"
    messages = _messages_only_in(after, before)
    return ConversationChange(
        id=subject.id,
        change=change,
        agent=subject.node.agent,
        title=subject.newest.title,
        messages_added=len(messages),
        messages_removed=len(_messages_only_in(before, after)),
        sources_added=sorted(_sources(after) - _sources(before)),
        messages=[] if stat else messages,
    )


def _sources(conversation: StoredConversation | None) -> set[Source]:
    return set(conversation.node.sources) if conversation else set()


def _messages_only_in(
    conversation: StoredConversation | None, other: StoredConversation | None
) -> list[Message]:
    """Returns the messages that `other` lacks, oldest first, once however many versions hold them."""
    if conversation is None:
        return []
    earlier = list(other.versions.values()) if other else []
    messages: list[Message] = []
    for version in reversed(conversation.newest_first):
        if all(version.id != known.id for known in earlier):
            messages += _new_messages(conversation, version, earlier)
            earlier.append(version)
    return messages


def _new_messages(
    conversation: StoredConversation, version: Version, earlier: list[Version]
) -> list[Message]:
    """Returns the messages of `version` that no version in `earlier` has."""
    # Records are counted, since a conversation may hold the same record twice.
    unmatched: Counter[str] = Counter()
    for known in earlier:
        unmatched |= Counter(content_id(record.data) for record in known.records(skip=_chunks(version)))

    new_keys: set[_RecordKey] = set()
    candidates: list[tuple[Record, _RecordKey, bool]] = []
    for record in version.records(skip=_chunks(*earlier)):
        key = _RecordKey(content_id(record.data), record.line)
        is_new = unmatched[key.id] == 0
        if is_new:
            new_keys.add(key)
        else:
            unmatched[key.id] -= 1
        candidates.append((record, key, is_new))

    # Old records are parsed too, so that a new tool result finds its tool's name in an old call. But in a
    # document, which has no lines, an old record can have the same key as a new one, and would be listed.
    to_parse = (record for record, key, is_new in candidates if is_new or key not in new_keys)
    messages = messages_of(conversation.node.agent, to_parse, is_subagent=conversation.is_subagent)
    return [message for message in messages if (message.id, message.line) in new_keys]


def _chunks(*versions: Version) -> frozenset[ChunkRef]:
    return frozenset(chain.from_iterable(version.files.values() for version in versions))


def _artifact_changes(before: Contents, after: Contents) -> Iterator[ArtifactChange]:
    """Yields the artifacts that were added or removed."""
    changed = after.observations.changes_since(before.observations)
    observations = [after.objects.node(blob, Observation) for _, old, new in changed if (blob := new or old)]
    observations.sort(key=lambda observation: -observation.time)
    earliest = {observation.artifact: observation for observation in observations}
    for name, old, new in after.artifacts.changes_since(before.artifacts):
        change: Change = "added" if new else "removed"
        if observation := earliest.get(name):
            yield ArtifactChange(
                id=name,
                change=change,
                bytes=observation.size,
                tool=observation.tool,
                arguments=observation.arguments,
                time=clock.iso(observation.time),
                error=observation.error,
            )
        elif blob := new or old:
            yield ArtifactChange(id=name, change=change, bytes=len(read_content(after.objects, blob)))
