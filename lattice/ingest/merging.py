"""Stage 7 of an import: merges newly written versions into their conversations."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lattice.commit.draft import Draft, union
from lattice.errors import StoreDamaged
from lattice.git.refs import ObjectId
from lattice.ingest.job import FileResult, Imported, damage_problem
from lattice.redaction import spans
from lattice.sources.model import ReadProblem
from lattice.store.contents import StoredConversation
from lattice.store.versions import Version
from objects_format.content import RULES_VERSION, SourceLocation
from objects_format.framing import LABELS, Record

_RESCAN_DUE = ReadProblem("an earlier version holds secrets; run `lattice redact --rescan`", warning=True)


class MergeResult(Struct):
    """What merging one file changed in the draft. `damage` has a problem for each unreadable conversation."""

    changed_conversations: set[str] = set()
    new_versions: list[Imported] = []
    renewed: int = 0
    warnings: list[ReadProblem] = []
    damage: list[ReadProblem] = []


def merge(draft: Draft, file: FileResult, *, check_rules: bool) -> MergeResult:
    """Puts a file's versions into the draft. With `check_rules`, warns of secrets in earlier versions."""
    result = MergeResult()
    for imported in file.imported:
        try:
            stored = draft.conversation(imported.conversation)
            merged = _with_version(draft, stored, imported)
            if check_rules and _needs_rescan(merged):
                result.warnings.append(_RESCAN_DUE)
            if stored and stored.node == merged.node and _indexes(stored) == _indexes(merged):
                continue
            draft.set_conversation(merged)
            draft.absorb_former(merged)
        except StoreDamaged as error:
            result.damage.append(damage_problem(error))
            continue
        if stored and stored.node == merged.node:
            result.renewed += 1
            continue
        result.changed_conversations.add(merged.id)
        was_stored = stored is not None and imported.version in stored.versions
        if imported.version in merged.versions and not was_stored:
            result.new_versions.append(imported)
    return result


def _indexes(conversation: StoredConversation) -> set[ObjectId | None]:
    return {version.index for version in conversation.versions.values()}


def _with_version(draft: Draft, stored: StoredConversation | None, imported: Imported) -> StoredConversation:
    """Returns the conversation with the imported version, unless a stored version holds all its records."""
    version = Version(draft.objects, imported.version, imported.tree, imported.index)
    merged = union(stored, StoredConversation(imported.conversation, imported.node, {version.id: version}))
    if stored is None or version.id not in merged.versions:
        return merged
    (location,) = imported.node.versions[version.id].seen
    return _with_location(merged, stored, version.id, location)


def _with_location(
    merged: StoredConversation, before: StoredConversation, version: str, location: SourceLocation
) -> StoredConversation:
    """Makes `location` the version's only one at its path, and drops this host's whose file has gone."""

    def stays(other: SourceLocation) -> bool:
        if other.host != location.host:
            return True
        if other.path == location.path:
            return False
        is_from_stream = not location.path
        return is_from_stream or Path(other.path).is_file()

    facts = merged.node.versions[version]
    numbered = replace(location, generation=_generation(merged, before, version, location))
    facts = replace(facts, seen=sorted([numbered, *filter(stays, facts.seen)]))
    node = replace(merged.node, versions=merged.node.versions | {version: facts})
    return StoredConversation(merged.id, node, merged.versions)


def _generation(
    merged: StoredConversation, before: StoredConversation, version: str, location: SourceLocation
) -> int:
    """Returns the version's generation number: inherited if the file grew, increased if it was rewritten."""
    of_ancestors = [0]  # The version itself, and those that it has replaced.
    of_rivals = [0]  # The versions that stay beside it.
    of_rivals_here = []
    for name, facts in before.node.versions.items():
        is_rival = name != version and name in merged.versions
        for other in facts.seen:
            if not is_rival:
                of_ancestors.append(other.generation)
                continue
            of_rivals.append(other.generation)
            if replace(other, generation=0) == location:
                of_rivals_here.append(other.generation)
    inherited = max(of_ancestors)
    was_rewritten = any(generation >= inherited for generation in of_rivals_here)
    return 1 + max(inherited, *of_rivals) if was_rewritten else inherited


def _needs_rescan(conversation: StoredConversation) -> bool:
    """Returns whether today's rules find a secret in a version that older rules, or none, let through."""
    for name, version in conversation.versions.items():
        is_stale = conversation.node.versions[name].rules < RULES_VERSION
        if is_stale and any(map(_has_secret, version.records())):
            return True
    return False


def _has_secret(record: Record) -> bool:
    labels = filter(None, (getattr(record, name) for name in LABELS))
    return any(map(spans, [record.data, *(label.encode(errors="replace") for label in labels)]))
