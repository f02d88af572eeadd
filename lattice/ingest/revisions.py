"""How a newly read version stands to the versions that its conversation already had."""

from pathlib import Path

from msgspec.structs import replace

from lattice.redaction import spans
from lattice.store.contents import StoredConversation
from objects_format.content import RULES_VERSION, SourceLocation


def with_sighting(
    merged: StoredConversation, before: StoredConversation, version: str, sighting: SourceLocation
) -> StoredConversation:
    """Makes `sighting` the version's only one at that path, and drops this host's whose file has gone."""

    def stays(seen: SourceLocation) -> bool:
        is_ours = seen.host == sighting.host and bool(sighting.path)
        return (seen.host, seen.path) != (sighting.host, sighting.path) and (
            not is_ours or Path(seen.path).is_file()
        )

    facts = merged.node.versions[version]
    sighting = replace(sighting, generation=_generation(merged, before, version, sighting))
    seen = sorted([sighting, *filter(stays, facts.seen)])
    node = replace(merged.node, versions=merged.node.versions | {version: replace(facts, seen=seen)})
    return StoredConversation(merged.id, node, merged.versions)


def _generation(
    merged: StoredConversation, before: StoredConversation, version: str, place: SourceLocation
) -> int:
    """That of what the version grew from; or the next, if another version has stood in its place since."""
    rivals = merged.versions.keys() - {version}
    seen = [(name, sighting) for name, facts in before.node.versions.items() for sighting in facts.seen]
    inherited = max((s.generation for name, s in seen if name not in rivals), default=0)
    displaced = (s for name, s in seen if name in rivals and replace(s, generation=0) == place)
    if any(sighting.generation >= inherited for sighting in displaced):
        return 1 + max(sighting.generation for _, sighting in seen)
    return inherited


def needs_rescan(conversation: StoredConversation) -> bool:
    """Whether today's rules find something in a version that older rules, or none, let through."""
    older = (
        v
        for name, v in conversation.versions.items()
        if conversation.node.versions[name].rules < RULES_VERSION
    )
    return any(spans(record.data) for version in older for record in version.records())
