"""How a newly read version stands to the versions that its conversation already had."""

from msgspec.structs import replace

from lattice.redaction import RULES_VERSION, spans
from lattice.store.contents import StoredConversation
from objects_format.content import Sighting


def with_sighting(
    merged: StoredConversation, before: StoredConversation, version: str, sighting: Sighting
) -> StoredConversation:
    """Makes `sighting` the version's only one at that path, numbered after the rewrites that came before."""

    def is_there(seen: Sighting) -> bool:
        return (seen.host, seen.path) == (sighting.host, sighting.path)

    def generations(name: str) -> list[int]:
        facts = before.node.versions.get(name)
        return [seen.generation for seen in facts.seen if is_there(seen)] if facts else []

    rewritten = [generation + 1 for name in merged.versions for generation in generations(name)]
    generation = max(generations(version) or rewritten, default=0)
    facts = merged.node.versions[version]
    seen = sorted([replace(sighting, generation=generation), *(s for s in facts.seen if not is_there(s))])
    node = replace(merged.node, versions=merged.node.versions | {version: replace(facts, seen=seen)})
    return StoredConversation(merged.id, node, merged.versions)


def needs_rescan(conversation: StoredConversation) -> bool:
    """Whether today's rules find something in a version that older rules, or none, let through."""
    older = (
        v
        for name, v in conversation.versions.items()
        if conversation.node.versions[name].rules < RULES_VERSION
    )
    return any(spans(record.data) for version in older for record in version.records())
