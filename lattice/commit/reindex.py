"""Derives `index/` and `summary/` again from the content."""

from lattice.commit.draft import Draft
from lattice.commit.index import index_version
from lattice.commit.transaction import transaction
from lattice.store.contents import Contents, StoredConversation
from lattice.store.repository import Repository
from objects_format import layout
from objects_format.derived import DERIVER


def reindex(repository: Repository) -> str | None:
    """Derives both trees again, and returns the new snapshot's id, or None if nothing came out differently.

    Needs the writer's lock.
    """
    with transaction(repository) as change:
        objects = repository.objects
        head = change.draft.base
        if head.root is None:
            return None
        derived = f"{layout.INDEX}/", f"{layout.SUMMARY}/"
        content = {name: child for name, child in objects.tree(head.root).items() if name not in derived}
        change.draft = Draft(Contents(objects, objects.write_tree(content)))
        total = sum(1 for _ in head.conversations.items())
        for done, stored in enumerate(head.all_conversations(), 1):
            repository.progress("Deriving the index", done, total)
            change.draft.set_conversation(_indexed_afresh(stored))
        commit = change.commit("Derive the index again")
    return commit.snapshot.id if commit else None


def _indexed_afresh(stored: StoredConversation) -> StoredConversation:
    """Returns the conversation with new indexes, except where a newer lattice derived the index."""
    versions = dict(stored.versions)
    for name, version in stored.versions.items():
        if version.outline.deriver <= DERIVER:
            versions[name] = index_version(stored.node.agent, version)
    return StoredConversation(stored.id, stored.node, versions)
