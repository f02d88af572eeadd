"""Lets a better adapter improve what is already stored: in memory for readers, and for good at a write."""

from collections.abc import Iterator
from contextlib import closing, suppress

from msgspec.structs import replace

from lattice.errors import StoreDamaged
from lattice.sources.registry import AGENTS
from lattice.store.contents import Contents, StoredConversation
from lattice.store.fanout import FanoutTree
from lattice.store.overlay import OverlayStore
from lattice.store.repository import Repository
from lattice.store.versions import Version
from objects_format.derived import DERIVER


def with_current_outlines(conversation: StoredConversation) -> StoredConversation:
    """Returns the conversation with the titles, counts and times that this release's adapters give it.

    Nothing is written. A version whose stored index is not this release's gets the `deriver` 0.
    """
    agent = conversation.node.agent
    versions = dict(conversation.versions)
    for name, version in conversation.versions.items():
        if version.outline.deriver != DERIVER or agent not in AGENTS:
            versions[name] = _with_new_outline(agent, version)
    return StoredConversation(conversation.id, conversation.node, versions)


def _with_new_outline(agent: str, version: Version) -> Version:
    from lattice.commit.index import index_version  # Slow to load, and most stores are up to date.

    renewed = Version(version.objects, version.id, version.tree, version.index)
    outline = version.outline
    with closing(OverlayStore(version.objects.folder)) as overlay, suppress(StoreDamaged):
        # Damage is reported where the chunk itself is wanted.
        outline = index_version(agent, Version(overlay, version.id, version.tree)).outline
    renewed.outline = replace(outline, deriver=0)
    return renewed


def is_stale(agent: str, version: Version) -> bool:
    """Says whether older code derived a version's index. An unknown agent's index is left as it came."""
    return version.outline.deriver < DERIVER and agent in AGENTS


def stale_conversations(repository: Repository, contents: Contents) -> Iterator[StoredConversation]:
    """Yields the conversations that have a stale index.

    `cache/` remembers the last index that had none, so that only what has changed since is looked at.
    """
    note = repository.cache_folder / f"derived-{DERIVER}"
    try:
        known = FanoutTree(contents.objects, note.read_bytes(), folders=True, summed=False)
        names = [change.name for change in contents.index.changes_since(known)]
    except (OSError, ValueError, StoreDamaged):
        names = [name for name, _ in contents.conversations.items()]
    is_current = True
    for name in names:
        with suppress(StoreDamaged):  # One damaged conversation must not stop every write.
            stored = contents.conversation(name)
            if stored and any(is_stale(stored.node.agent, version) for version in stored.versions.values()):
                is_current = False
                yield stored
    if is_current and contents.index.root:
        with suppress(OSError):
            note.write_bytes(contents.index.root)
