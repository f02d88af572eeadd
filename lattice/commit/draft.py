"""Builds the next snapshot's tree from edits to a base, and updates `index/` and `summary/` to match."""

from functools import cache

from msgspec.structs import replace

from lattice.commit.index import index_version
from lattice.commit.summary import update_summary
from lattice.git.refs import ObjectId
from lattice.store.contents import Contents, StoredConversation, read_conversation
from lattice.store.fanout import FanoutTree, Item
from lattice.store.parts import PARTS_FORMAT
from lattice.store.versions import Version
from objects_format import codec, layout
from objects_format.content import ChunkRef, Observation, surviving_versions
from objects_format.ids import content_id


class Draft:
    """Edits to the tree `base`.

    Use it inside `Objects.writing()`. Its cost follows the edits, not the base.
    """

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
        """Raises the tree's format to at least `version`.

        Call it on storing what older readers cannot handle.
        """
        self.format = max(self.format, version)

    def conversation(self, conversation_id: str) -> StoredConversation | None:
        """Returns a conversation as it is with the edits so far, or None."""
        if conversation_id not in self._conversations:
            return self.base.conversation(conversation_id)
        item = self._conversations[conversation_id]
        index = self._indexes[conversation_id]
        if item is None or index is None:
            return None
        return read_conversation(self.objects, conversation_id, item.object, index.object)

    def set_conversation(self, conversation: StoredConversation) -> None:
        """Puts a conversation in place, deriving the index of any version that has none."""
        self.require_format(layout.format_for(conversation.node.agent))
        tree = {f"{name}/": version.tree for name, version in conversation.versions.items()}
        index = {f"{name}/": self._index_of(conversation, v) for name, v in conversation.versions.items()}
        if any(version.has_parts for version in conversation.versions.values()):
            self.require_format(PARTS_FORMAT)
        node = codec.encode(conversation.node)
        tree[layout.CONVERSATION_FILE] = self.objects.write_blob(node)
        self._conversations[conversation.id] = Item(self.objects.write_tree(tree), content_id(node))
        self._indexes[conversation.id] = Item(self.objects.write_tree(index))

    def _index_of(self, conversation: StoredConversation, version: Version) -> ObjectId:
        if version.index is None:
            known = self.conversation(conversation.id)
            donors = known.versions.values() if known and known.node.agent == conversation.node.agent else ()
            version = index_version(conversation.node.agent, version, donors)
        assert version.index is not None
        return version.index

    def merge_conversation(self, conversation: StoredConversation) -> None:
        """Adds a conversation's versions and sources to those already there."""
        self.set_conversation(union(self.conversation(conversation.id), conversation))

    def absorb_former(self, conversation: StoredConversation) -> None:
        """Moves into a conversation of the draft the copy that release 1.0.0 filed under another id."""
        former = self.conversation(conversation.node.former) if conversation.node.former else None
        if former and former.id != conversation.id and former.node.successor in (None, conversation.id):
            described = replace(former.node, successor=None, parent=conversation.node.parent)
            node = replace(described, session=conversation.node.session)
            copy = StoredConversation(conversation.id, node, former.versions)
            self.merge_conversation(copy.under(conversation.node.agent))
            self.remove_conversation(former.id)

    def remove_conversation(self, conversation_id: str) -> None:
        self._conversations[conversation_id] = None
        self._indexes[conversation_id] = None

    def set_artifact(self, artifact_id: str, blob: ObjectId | None) -> None:
        """Adds an artifact whose bytes are in `blob`, or with None removes it."""
        has_parts = blob is not None and self.objects.is_tree(blob)
        if has_parts:
            self.require_format(PARTS_FORMAT)
        self._artifacts[artifact_id] = Item(blob, artifact_id, has_parts) if blob else None

    def set_observation(self, observation: Observation) -> None:
        node = codec.encode(observation)
        self._observations[observation.id] = Item(self.objects.write_blob(node), content_id(node))

    def merge_observation(self, observation: Observation) -> None:
        """Adds an observation.

        If the base has an observation with the same id, the later of the two stays.
        """
        stored = self.base.observation(observation.id)
        self.set_observation(observation.merge(stored) if stored else observation)

    def remove_observation(self, observation_id: str) -> None:
        self._observations[observation_id] = None

    def finish(self) -> Contents:
        """Writes the tree and returns it. If the edits change nothing, it is the same tree as the base."""
        base = self.base
        objects = self.objects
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
    """Merges two copies of a conversation. The result is the same in either order.

    A version is dropped if another holds all its records. Of two indexes of one version, the index derived
    by newer code stays.
    """
    ours = ours or theirs
    node = ours.node.merge(theirs.node)
    versions = dict(ours.under(node.agent).versions)
    for name, version in theirs.under(node.agent).versions.items():
        other = versions.get(name, version)
        is_same = (other.index, other.tree) == (version.index, version.tree)
        versions[name] = other if is_same else max(other, version, key=_derived_by)
    kept = _versions_to_keep(node.agent, versions)
    node = replace(node, versions={name: node.versions[name] for name in kept})
    return StoredConversation(theirs.id, node, {name: versions[name] for name in kept})


def _derived_by(version: Version) -> tuple[int, ObjectId, ObjectId]:
    """Orders a version's indexes by the code that derived them, with the git ids to break ties."""
    return version.outline.deriver, version.index or b"", version.tree


def _versions_to_keep(agent: str, versions: dict[str, Version]) -> list[str]:
    """Returns the ids of the versions whose records no other version holds in full."""
    if len(versions) == 1:
        return list(versions)
    chunk_owners = {
        ref: (version, name) for version in versions.values() for name, ref in version.files.items()
    }

    @cache
    def record_ids(ref: ChunkRef) -> set[str]:
        version, name = chunk_owners[ref]
        return {content_id(record.data) for record in version.chunk(name).records()}

    manifests = {name: version.manifest for name, version in versions.items()}
    # Format 1 keeps the rule of release 1.0.0, so that both releases merge to the same tree.
    return surviving_versions(manifests, record_ids, prefer_described=agent not in layout.FIRST_AGENTS)
