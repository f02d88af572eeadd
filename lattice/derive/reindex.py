"""Derives `index/` and `summary/` again from the content."""

from lattice.derive.draft import Draft
from lattice.derive.index import index_version
from lattice.derive.transaction import transaction
from lattice.store.contents import Contents, StoredConversation
from lattice.store.repository import Repository
from objects_format import layout
from objects_format.derived import DERIVER


def reindex(repository: Repository) -> str | None:
    """Needs the writer's lock. Makes a snapshot only if something comes out differently."""
    with transaction(repository) as change:
        objects, head = repository.objects, change.draft.base
        if head.root is None:
            return None
        content = {
            n: o
            for n, o in objects.tree(head.root).items()
            if n.rstrip("/") not in (layout.INDEX, layout.SUMMARY)
        }
        change.draft = Draft(Contents(objects, objects.write_tree(content)))
        total = sum(1 for _ in head.conversations.items())
        for done, stored in enumerate(head.all_conversations(), 1):
            repository.progress("Deriving the index", done, total)
            versions = {
                name: version
                if version.outline.deriver > DERIVER
                else index_version(stored.node.agent, version)
                for name, version in stored.versions.items()
            }
            change.draft.set_conversation(StoredConversation(stored.id, stored.node, versions))
        commit = change.commit("Derive the index again")
    return commit.snapshot.id if commit else None
