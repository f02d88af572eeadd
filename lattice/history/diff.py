"""`diff`: what changed between two snapshots. Only the chunks that differ are read."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress
from typing import Literal

from msgspec import Struct

from lattice.history.revisions import resolve_snapshot
from lattice.sources.messages import Message, messages_of
from lattice.store.contents import Contents, StoredConversation
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, read_commit
from lattice.store.versions import Version
from lattice.system import clock
from objects_format.content import ChunkRef, Observation, Source
from objects_format.ids import content_id

Change = Literal["added", "changed", "removed"]


class ConversationIds(Struct, frozen=True):
    added: list[str]
    changed: list[str]
    removed: list[str]


class ArtifactIds(Struct, frozen=True):
    added: list[str]
    removed: list[str]


class ConversationChange(Struct, frozen=True, kw_only=True):
    """`messages` are the new ones, in order, and are left out of a `stat`."""

    id: str
    change: Change
    agent: str
    title: str
    messages_added: int
    messages_removed: int
    sources_added: list[Source]
    messages: list[Message]


class ArtifactChange(Struct, frozen=True, kw_only=True):
    """Described by the observation that came or went with it."""

    id: str
    change: Change
    bytes: int
    tool: str | None = None
    arguments: str | None = None
    time: str | None = None
    error: bool = False


class Diff(Struct, frozen=True, kw_only=True):
    """`old` and `new` are snapshot ids; `old` is None before the first snapshot."""

    old: str | None
    new: str
    conversations: ConversationIds
    artifacts: ArtifactIds
    conversation_changes: list[ConversationChange]
    artifact_changes: list[ArtifactChange]


def diff(
    repository: Repository, old: str | None = None, new: str | None = None, *, stat: bool = False
) -> Diff:
    """`new` is HEAD by default and `old` its first parent. `old` alone may also read `A..B`."""
    first, last = _ends(repository, old, new)
    before, after = repository.contents(first), repository.contents(last)
    conversations = [
        _conversation_change(before.conversation(name), after.conversation(name), stat)
        for name, _, _ in after.conversations.changes_since(before.conversations)
    ]
    artifacts = list(_artifact_changes(before, after))
    return Diff(
        old=first.snapshot.id if first else None,
        new=last.snapshot.id,
        conversations=ConversationIds(*(_ids(conversations, c) for c in ("added", "changed", "removed"))),
        artifacts=ArtifactIds(_ids(artifacts, "added"), _ids(artifacts, "removed")),
        conversation_changes=conversations,
        artifact_changes=sorted(artifacts, key=lambda artifact: (artifact.time or "", artifact.id)),
    )


def _ends(repository: Repository, old: str | None, new: str | None) -> tuple[Commit | None, Commit]:
    if old and new is None and ".." in old:
        old, new = (name or "HEAD" for name in old.split("..", 1))
    last = resolve_snapshot(repository, "HEAD" if new is None else new)
    if old is not None:
        return resolve_snapshot(repository, old), last
    parents = last.snapshot.parents
    return read_commit(repository.objects, parents[0]) if parents else None, last


def _ids(changes: list[ConversationChange] | list[ArtifactChange], kind: str) -> list[str]:
    return [change.id for change in changes if change.change == kind]


def _conversation_change(
    before: StoredConversation | None, after: StoredConversation | None, stat: bool
) -> ConversationChange:
    subject = after or before
    assert subject is not None
    messages = _only_in(after, before)
    return ConversationChange(
        id=subject.id,
        change="changed" if before and after else "added" if after else "removed",
        agent=subject.node.agent,
        title=subject.newest.title,
        messages_added=len(messages),
        messages_removed=len(_only_in(before, after)),
        sources_added=sorted(_sources(after) - _sources(before)),
        messages=[] if stat else messages,
    )


def _sources(conversation: StoredConversation | None) -> set[Source]:
    return set(conversation.node.sources) if conversation else set()


def _only_in(conversation: StoredConversation | None, other: StoredConversation | None) -> list[Message]:
    """The messages that `other` lacks, oldest version first, and once however many versions hold them."""
    if conversation is None:
        return []
    seen = list(other.versions.values()) if other else []
    messages: list[Message] = []
    for version in reversed(conversation.newest_first):
        if all(version.id != known.id for known in seen):
            messages += _beyond(conversation.node.agent, version, seen)
            seen.append(version)
    return messages


def _beyond(agent: str, version: Version, seen: list[Version]) -> list[Message]:
    """Old records of a new chunk are parsed too, so that a result finds its tool's name in an old call."""
    had: Counter[str] = Counter()
    for known in seen:
        had |= Counter(content_id(record.data) for record in known.records(skip=_chunks(version)))
    records = [((content_id(r.data), r.line), r) for r in version.records(skip=_chunks(*seen))]
    is_new = [_is_spent(had, name) for (name, _), _ in records]
    fresh = {key for key, _ in compress(records, is_new)}
    # A document has no lines, so there a message said again cannot be told from its old twin.
    wanted = (record for (key, record), new in zip(records, is_new, strict=True) if new or key not in fresh)
    return [message for message in messages_of(agent, wanted) if (message.id, message.line) in fresh]


def _is_spent(stock: Counter[str], name: str) -> bool:
    """Takes one `name` from the stock, and says whether there was none left to take."""
    stock[name] -= 1
    return stock[name] < 0


def _chunks(*versions: Version) -> frozenset[ChunkRef]:
    return frozenset(chain.from_iterable(version.files.values() for version in versions))


def _artifact_changes(before: Contents, after: Contents) -> Iterator[ArtifactChange]:
    changed = after.observations.changes_since(before.observations)
    observations = [after.objects.node(blob, Observation) for _, old, new in changed if (blob := new or old)]
    first = {seen.artifact: seen for seen in sorted(observations, key=lambda seen: -seen.time)}
    for name, old, new in after.artifacts.changes_since(before.artifacts):
        change: Change = "added" if new else "removed"
        if seen := first.get(name):
            yield ArtifactChange(
                id=name,
                change=change,
                bytes=seen.size,
                tool=seen.tool,
                arguments=seen.arguments,
                time=clock.iso(seen.time),
                error=seen.error,
            )
        elif blob := new or old:
            yield ArtifactChange(id=name, change=change, bytes=len(after.objects.blob(blob)))
