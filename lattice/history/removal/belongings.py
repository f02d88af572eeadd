"""What goes with a forgotten conversation: its subagents and its observations."""

from collections.abc import Collection, Iterable, Sequence

from lattice.history.removal.entries import entries_for
from lattice.history.removal.protection import events_with, receipts_in
from lattice.store.contents import Contents, StoredConversation
from lattice.store.versions import Version
from objects_format.content import Observation
from objects_format.ledgers import Removals


def with_belongings(forgotten: Collection[str], heads: Sequence[Contents]) -> Removals:
    """Entries for these conversations and all that is theirs. Each machine adds what only it has."""
    if not forgotten:
        return Removals()
    stored = [conversation for head in heads for conversation in head.all_conversations()]
    names = set(forgotten)
    while subagents := {c.id for c in stored if c.node.parent in names} - names:
        names |= subagents
    going, staying = [c for c in stored if c.id in names], [c for c in stored if c.id not in names]
    observations = [observation for head in heads for observation in head.all_observations()] if going else []
    return Removals(
        forgotten_conversations=frozenset(names),
        forgotten_observations=entries_for(_observed_by(going, staying, observations)),
    )


def _observed_by(
    going: list[StoredConversation], staying: list[StoredConversation], observations: list[Observation]
) -> list[Observation]:
    """A subagent shares its parent's session, so within a session that lives on, the call decides."""
    ended, living = _sessions(going), _sessions(staying)
    calls = {event.call for event in events_with("call", _versions(going))}
    receipts = receipts_in(_versions(going))
    unshared_receipts = receipts - receipts_in(_versions(staying)) if receipts else set()

    def belongs(observation: Observation) -> bool:
        if observation.session in living:
            is_named = observation.call in calls or observation.id in receipts
            return observation.session in ended and is_named
        return observation.session in ended or observation.id in unshared_receipts

    return [observation for observation in observations if belongs(observation)]


def _sessions(conversations: list[StoredConversation]) -> set[str | None]:
    return {conversation.node.session for conversation in conversations} - {None}


def _versions(conversations: list[StoredConversation]) -> Iterable[Version]:
    return (version for conversation in conversations for version in conversation.versions.values())
