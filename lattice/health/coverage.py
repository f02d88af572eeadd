"""`doctor`'s checks of what is stored but cannot be searched. They never fail: nothing is lost."""

from collections import Counter
from collections.abc import Iterator

from lattice.commit.stale import as_read_today
from lattice.health.checks import Check
from lattice.ingest.unread_types import describe_unread, listed
from lattice.sources.registry import AGENTS, parser
from lattice.sources.unread import unread_type
from lattice.store.contents import StoredConversation
from lattice.store.repository import Repository
from lattice.text.formatting import plural
from objects_format.derived import DERIVER


def check_coverage(repository: Repository) -> list[Check]:
    """Counts the conversations of unknown agents, and the records whose text gave no event."""
    unknown: Counter[str] = Counter()
    unread: Counter[tuple[str, str]] = Counter()
    for stored in repository.contents(repository.head()).all_conversations():
        if stored.node.agent in AGENTS:
            unread.update(_unread_types(as_read_today(stored)))
        else:
            unknown[stored.node.agent] += 1
    detail = describe_unread(listed(unread)) if unread else "every record with text is read"
    checks = [Check("records", True, detail)]
    for agent, count in sorted(unknown.items()):
        detail = f"{plural(count, 'conversation')} of {agent}, which only a later lattice can search"
        checks.append(Check("agents", True, detail))
    return checks


def _unread_types(conversation: StoredConversation) -> Iterator[tuple[str, str]]:
    """Yields the agent and type of each unread record. A current index tells which have no events."""
    agent = conversation.node.agent
    for version in conversation.recordings:
        for name in version.files:
            if version.outline.deriver == DERIVER:
                silent = [entry for entry in version.chunk_index(name).records if not entry.events]
                chunk = version.chunk(name) if silent else None
                records = [chunk.record_at(entry.start, entry.line) for entry in silent if chunk]
            else:
                records = [
                    record for record in version.chunk(name).records() if not parser(agent)(record).events
                ]
            yield from ((agent, kind) for record in records if (kind := unread_type(agent, record)))
