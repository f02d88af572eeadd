"""Lets a better adapter improve what is already stored: in memory for readers, and for good at a write."""

from contextlib import closing, suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lattice.errors import StoreDamaged
from lattice.sources.registry import AGENTS
from lattice.store.contents import StoredConversation
from lattice.store.fanout import FanoutTree
from lattice.store.overlay import OverlayStore
from lattice.store.repository import Repository
from lattice.store.versions import Version
from objects_format.derived import DERIVER
from objects_format.ids import compound_id

if TYPE_CHECKING:
    from lattice.commit.draft import Draft


def as_read_today(conversation: StoredConversation) -> StoredConversation:
    """Returns the conversation with the agent, titles, counts and times that this release gives it.

    Nothing is written. A version whose stored index is not this release's gets the `deriver` 0.
    """
    is_known = conversation.node.agent in AGENTS
    if is_known and all(version.outline.deriver == DERIVER for version in conversation.versions.values()):
        return conversation
    node = replace(conversation.node, agent=_agent_today(conversation))
    versions = dict(conversation.versions)
    for name, version in conversation.versions.items():
        if version.outline.deriver != DERIVER or not is_known or node != conversation.node:
            versions[name] = _with_new_outline(node.agent, version)
    return StoredConversation(conversation.id, node, versions)


def _agent_today(conversation: StoredConversation) -> str:
    from lattice.commit.refiling import rightful_agent  # Slow to load, and most stores are up to date.

    return rightful_agent(conversation) if _is_stale(conversation) else conversation.node.agent


def _with_new_outline(agent: str, version: Version) -> Version:
    from lattice.commit.index import index_version

    renewed = Version(version.objects, version.id, version.tree, version.index)
    outline = version.outline
    with closing(OverlayStore(version.objects.folder)) as overlay, suppress(StoreDamaged):
        # Damage is reported where the chunk itself is wanted.
        outline = index_version(agent, Version(overlay, version.id, version.tree)).outline
    renewed.outline = replace(outline, deriver=0)
    return renewed


def _is_stale(conversation: StoredConversation) -> bool:
    """Says whether older code derived any of its indexes. An unknown agent's are left as they came."""
    derivers = (version.outline.deriver for version in conversation.versions.values())
    return conversation.node.agent in AGENTS and min(derivers) < DERIVER


def renew(repository: Repository, draft: "Draft", most_bytes: int | None) -> int:
    """Derives stale indexes again, until `most_bytes` are read. Returns how many conversations had one.

    `cache/` remembers the last index that had none, so that only what has changed since is looked at.
    """
    base = draft.base
    note = repository.cache_folder / f"current-{compound_id('', str(DERIVER), *AGENTS)[:16]}"
    try:
        known = FanoutTree(base.objects, note.read_bytes(), folders=True, summed=False)
        names = [change.name for change in base.index.changes_since(known)]
    except (OSError, ValueError, StoreDamaged):
        names = [name for name, _ in base.conversations.items()]
    count = size = 0
    was_current = True
    for done, name in enumerate(names, 1):
        if most_bytes is not None and size > most_bytes:
            break
        with suppress(StoreDamaged):  # One damaged conversation must not stop every write.
            before = base.conversation(name)
            if not (before and _is_stale(before)):
                continue
            was_current = False
            stored = draft.conversation(name)  # The import may have read its source again.
            if stored and _is_stale(stored):
                draft.set_conversation(_without_stale_indexes(stored.under(_agent_today(stored))))
                count += 1
                size += sum(version.manifest.extent()[1] for version in stored.versions.values())
                repository.progress("Reading stored logs again", done, len(names))
    if was_current and base.index.root:
        with suppress(OSError):
            note.write_bytes(base.index.root)
    return count


def _without_stale_indexes(conversation: StoredConversation) -> StoredConversation:
    versions = {
        name: Version(version.objects, name, version.tree) if version.outline.deriver < DERIVER else version
        for name, version in conversation.versions.items()
    }
    return StoredConversation(conversation.id, conversation.node, versions)
