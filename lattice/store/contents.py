"""What a snapshot holds: a read-only view of its tree."""

from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from lattice.errors import StoreDamaged, StoreTooNew
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.store.fanout import FanoutTree
from lattice.store.parts import read_content
from lattice.store.versions import Version
from objects_format import layout
from objects_format.content import Conversation, Observation, SourceLocation
from objects_format.errors import FormatError, FormatTooNew


class StoredConversation:
    """A conversation's node together with its versions.

    If it is just as it was read, `trees` are its directories under `conversations/` and `index/`.
    """

    def __init__(
        self,
        conversation_id: str,
        node: Conversation,
        versions: dict[str, Version],
        trees: tuple[ObjectId, ObjectId | None] | None = None,
    ) -> None:
        self.id = conversation_id
        self.node = node
        self.versions = versions
        self.trees = trees

    @cached_property
    def newest_first(self) -> list[Version]:
        """The versions, ordered by how often their file had been rewritten, then by last event, then by
        size.
        """

        def recency(version: Version) -> tuple[int, int, tuple[int, int], str]:
            locations = self.node.versions[version.id].seen
            generation = max((location.generation for location in locations), default=0)
            return generation, version.outline.end or 0, version.manifest.extent(), version.id

        versions = list(self.versions.values())
        if len(versions) <= 1:  # The usual case, which then reads no object.
            return versions
        return sorted(versions, key=recency, reverse=True)

    @property
    def newest(self) -> Version:
        return self.newest_first[0]

    @property
    def is_subagent(self) -> bool:
        """Whether another agent wrote the prompts, which are then not the user's words."""
        stated = next((chunk.is_subagent for chunk in self.newest.outline.chunks), None)
        return self.node.parent is not None if stated is None else stated

    @cached_property
    def recordings(self) -> list[Version]:
        """The versions that together tell the conversation, oldest first. Usually that is just the newest.

        An agent may go on in a second file under the same session id. A version adds nothing, though, if a
        newer one comes from the same file or begins alike.
        """
        kept: list[Version] = []
        for version in self.newest_first:
            if not any(self._files(version) & self._files(v) or _begin_alike(version, v) for v in kept):
                kept.append(version)
        return sorted(kept, key=lambda version: version.outline.start or 0)

    def _files(self, version: Version) -> set[str]:
        return {location.path for location in self.node.versions[version.id].seen}

    def under(self, agent: str) -> "StoredConversation":
        """Returns the conversation as this agent's. Indexes that another's adapter derived are dropped."""
        if agent == self.node.agent:
            return self
        versions = {
            name: Version(version.objects, name, version.tree) for name, version in self.versions.items()
        }
        return StoredConversation(self.id, replace(self.node, agent=agent), versions)

    def cited_location(self, version: Version) -> SourceLocation:
        """Returns the source location that citations give for a version. It is the same on every machine."""
        locations = self.node.versions[version.id].seen
        with_path = [location for location in locations if location.path]
        return min(with_path or locations)


def _begin_alike(one: Version, other: Version) -> bool:
    """Says whether two versions begin with the same request, at the same time as far as they tell."""
    starts = {version.outline.start for version in (one, other)} - {None}
    openings = {
        next((chunk.opening for chunk in version.outline.chunks if chunk.opening), None)
        for version in (one, other)
    }
    return len(starts) <= 1 and len(openings) == 1


def read_conversation(
    objects: Objects, conversation_id: str, tree: ObjectId, index: ObjectId | None
) -> StoredConversation:
    """Reads a conversation from `tree`, its directory under `conversations/`, and from its `index`."""
    node = objects.node(objects.entry(tree, layout.CONVERSATION_FILE), Conversation)
    indexes = objects.tree(index)
    versions = {
        name: Version(objects, name, objects.entry(tree, f"{name}/"), indexes.get(f"{name}/"))
        for name in node.versions
    }
    return StoredConversation(conversation_id, node, versions, (tree, index))


class Contents:
    """The conversations, artifacts and observations in the tree `root`. None stands for an empty store."""

    def __init__(self, objects: Objects, root: ObjectId | None) -> None:
        self.objects = objects
        self.root = root
        top = objects.tree(root)
        self.format = layout.FIRST_FORMAT
        if root:
            self.format = read_format(objects.blob(objects.entry(root, layout.FORMAT)))
        self.conversations = FanoutTree(
            objects, top.get(f"{layout.CONVERSATIONS}/"), folders=True, summed=True
        )
        self.artifacts = FanoutTree(objects, top.get(f"{layout.ARTIFACTS}/"), folders=False, summed=True)
        self.observations = FanoutTree(
            objects, top.get(f"{layout.OBSERVATIONS}/"), folders=False, summed=True
        )
        self.index = FanoutTree(objects, top.get(f"{layout.INDEX}/"), folders=True, summed=False)
        self.summary = top.get(f"{layout.SUMMARY}/")

    def conversation(self, conversation_id: str) -> StoredConversation | None:
        """Returns the conversation with this full id, or None."""
        tree = self.conversations.get(conversation_id)
        return self._conversation(conversation_id, tree) if tree else None

    def all_conversations(self) -> Iterator[StoredConversation]:
        """Yields every conversation, in the order of their ids."""
        return (self._conversation(name, tree) for name, tree in self.conversations.items())

    def _conversation(self, conversation_id: str, tree: ObjectId) -> StoredConversation:
        return read_conversation(self.objects, conversation_id, tree, self.index.get(conversation_id))

    def artifact(self, artifact_id: str) -> bytes | None:
        """Returns the bytes of the artifact with this full id, or None."""
        blob = self.artifacts.get(artifact_id)
        return read_content(self.objects, blob) if blob else None

    def observation(self, observation_id: str) -> Observation | None:
        """Returns the observation with this full id, or None."""
        blob = self.observations.get(observation_id)
        return self.objects.node(blob, Observation) if blob else None

    def all_observations(self) -> Iterator[Observation]:
        return (self.objects.node(blob, Observation) for _, blob in self.observations.items())

    def root_digest(self) -> str:
        """Returns the BLAKE3 root over the content, from the digests that the tree itself lists."""
        folders = {
            layout.ARTIFACTS: self.artifacts,
            layout.CONVERSATIONS: self.conversations,
            layout.OBSERVATIONS: self.observations,
        }
        return layout.root_digest(
            {name: digest for name, tree in folders.items() if (digest := tree.digest())}
        )


def read_format(data: bytes, *, owner: str = "store", if_invalid: str = "The snapshot is not valid:") -> int:
    """Returns the version that a `format` file states. The other arguments word the errors."""
    try:
        return layout.check_format(data)
    except FormatTooNew as error:
        raise StoreTooNew(f"The {owner}'s {error}, which this lattice reads.") from error
    except FormatError as error:
        raise StoreDamaged(f"{if_invalid} {error}.") from error
