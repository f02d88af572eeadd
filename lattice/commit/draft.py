"""The next snapshot's tree: edits to a base, from which the derived trees are made again."""

from functools import cache

from msgspec.structs import replace

from lattice.commit.index import index_version
from lattice.commit.summary import update_summary
from lattice.git.refs import ObjectId
from lattice.store.contents import Contents, StoredConversation, read_conversation
from lattice.store.fanout import FanoutTree, Item
from lattice.store.versions import Version
from objects_format import codec, layout
from objects_format.content import ChunkRef, Observation, surviving_versions
from objects_format.ids import content_id


class Draft:
    """Use it inside `Objects.writing()`. Its cost follows the edits, not the base."""

    def __init__(self, base: Contents) -> None:
        self.base = base
        self.objects = base.objects
        self.format = base.format
        self._conversations: dict[str, Item | None] = {}
        self._indexes: dict[str, Item | None] = {}
        self._artifacts: dict[str, Item | None] = {}
        self._observations: dict[str, Item | None] = {}

    @property
    def is_edited(self) -> bool:
        has_items = bool(self._conversations or self._artifacts or self._observations)
        return has_items or self.format != self.base.format

    def require_format(self, version: int) -> None:
        """Call it on storing something that readers of a lower format cannot handle. It never goes down."""
        self.format = max(self.format, version)

    def conversation(self, conversation_id: str) -> StoredConversation | None:
        if conversation_id not in self._conversations:
            return self.base.conversation(conversation_id)
        item, index = self._conversations[conversation_id], self._indexes[conversation_id]
        return (
            read_conversation(self.objects, conversation_id, item.object, index.object)
            if item and index
            else None
        )

    def set_conversation(self, conversation: StoredConversation) -> None:
        """Replaces a conversation, deriving the index of any version that has none."""
        tree = {f"{name}/": version.tree for name, version in conversation.versions.items()}
        index = {f"{name}/": self._index_of(conversation, v) for name, v in conversation.versions.items()}
        node = codec.encode(conversation.node)
        tree[layout.CONVERSATION_FILE] = self.objects.write_blob(node)
        self._conversations[conversation.id] = Item(self.objects.write_tree(tree), content_id(node))
        self._indexes[conversation.id] = Item(self.objects.write_tree(index))

    def _index_of(self, conversation: StoredConversation, version: Version) -> ObjectId:
        if version.index is None:
            known = self.conversation(conversation.id)
            version = index_version(
                conversation.node.agent, version, known.versions.values() if known else ()
            )
        assert version.index is not None
        return version.index

    def merge_conversation(self, conversation: StoredConversation) -> None:
        """Adds a conversation's versions and sources to those already there."""
        self.set_conversation(union(self.conversation(conversation.id), conversation))

    def remove_conversation(self, conversation_id: str) -> None:
        self._conversations[conversation_id] = self._indexes[conversation_id] = None

    def set_artifact(self, artifact_id: str, blob: ObjectId | None) -> None:
        self._artifacts[artifact_id] = Item(blob, artifact_id) if blob else None

    def set_observation(self, observation: Observation) -> None:
        node = codec.encode(observation)
        self._observations[observation.id] = Item(self.objects.write_blob(node), content_id(node))

    def merge_observation(self, observation: Observation) -> None:
        self.set_observation(observation.merge(self.base.observation(observation.id) or observation))

    def remove_observation(self, observation_id: str) -> None:
        self._observations[observation_id] = None

    def finish(self) -> Contents:
        """Writes the tree. With no edits that change anything, it is the base's own."""
        base, objects = self.base, self.objects
        index = FanoutTree(objects, base.index.edit(self._indexes), folders=True, summed=False)
        folders = {
            layout.CONVERSATIONS: base.conversations.edit(self._conversations),
            layout.ARTIFACTS: base.artifacts.edit(self._artifacts),
            layout.OBSERVATIONS: base.observations.edit(self._observations),
            layout.INDEX: index.root,
            layout.SUMMARY: update_summary(objects, base.summary, base.index, index),
        }
        tree = {f"{name}/": root for name, root in folders.items() if root}
        tree[layout.FORMAT] = objects.write_blob(layout.encode_format(self.format))
        return Contents(objects, objects.write_tree(tree))


def union(ours: StoredConversation | None, theirs: StoredConversation) -> StoredConversation:
    """Two copies of a conversation as one, under the version rule. The same in either order."""
    ours = ours or theirs
    versions = dict(ours.versions)
    for name, version in theirs.versions.items():
        other = versions.get(name, version)
        versions[name] = other if other.index == version.index else max(other, version, key=_derived_by)
    kept = _survivors(versions)
    node = ours.node.merge(theirs.node)
    node = replace(node, versions={name: node.versions[name] for name in kept})
    return StoredConversation(theirs.id, node, {name: versions[name] for name in kept})


def _derived_by(version: Version) -> tuple[int, ObjectId]:
    return version.outline.deriver, version.index or b""


def _survivors(versions: dict[str, Version]) -> list[str]:
    if len(versions) == 1:
        return list(versions)
    places = {ref: (version, name) for version in versions.values() for name, ref in version.files.items()}

    @cache
    def record_ids(ref: ChunkRef) -> set[str]:
        version, name = places[ref]
        return {content_id(record.data) for record in version.chunk(name).records()}

    return surviving_versions({name: version.manifest for name, version in versions.items()}, record_ids)
