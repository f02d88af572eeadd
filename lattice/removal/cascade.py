"""What goes with a forgotten conversation: its subagents, its session, and the ids that cite it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from lattice.commit.erasure.erasures import Erasures
from lattice.removal.entries import Aliases, entries_for
from lattice.removal.protection import events_with, receipts_in
from lattice.store.contents import Contents, StoredConversation
from lattice.store.versions import Version
from objects_format.content import Observation
from objects_format.ledgers import Removals, cited_entry, session_entry


def with_cascade(forgotten: Removals, heads: Sequence[Contents]) -> Removals:
    """Entries for all that belongs to what is forgotten. Each machine adds what only it has."""
    erasures = Erasures(forgotten)
    if not (forgotten.forgotten_conversations or erasures.artifacts):
        return Removals()
    stored = [conversation for head in heads for conversation in head.all_conversations()]
    names = set(forgotten.forgotten_conversations)
    while subagents := {c.id for c in stored if c.node.parent in names} - names:
        names |= subagents
    going, staying = [c for c in stored if c.id in names], [c for c in stored if c.id not in names]
    living, forgot_session = _sessions(staying), cache(erasures.forgot_session)
    observations = [observation for head in heads for observation in head.all_observations()]
    lost = set(_observed_by(going, staying, observations))
    lost |= {seen for seen in observations if seen.session not in living and forgot_session(seen.session)}
    cited = {*_record_ids(going), *_tool_result_ids(lost, observations, erasures.artifacts)}
    return Removals(
        forgotten_conversations=frozenset(
            [*names, *map(session_entry, filter(None, _sessions(going) - living))]
        ),
        forgotten_observations=entries_for(lost),
        forgotten_artifacts=frozenset(map(cited_entry, _with_earlier_ids(cited, forgotten))),
    )


def _record_ids(conversations: list[StoredConversation]) -> Iterator[str]:
    for version in _versions(conversations):
        for chunk in version.files:
            yield from (record.id for record in version.chunk_index(chunk).records)


def _tool_result_ids(
    lost: set[Observation], observations: list[Observation], named: set[str]
) -> Iterator[str]:
    """The artifacts that no one else saw, or that were `named`, and their observations."""
    staying = {seen.artifact for seen in observations if seen not in lost} - named
    for observation in observations:
        if observation.artifact not in staying:
            yield from (observation.artifact, observation.id)


def _with_earlier_ids(ids: set[str], removals: Removals) -> set[str]:
    """A reply from before a `redact` cites the old id. The index has only the first digits of a record's."""
    entries = set(map(cited_entry, ids))
    cleaned = (alias.new for alias in removals.aliases if cited_entry(alias.new) in entries)
    return ids | Aliases(removals.aliases).widen(cleaned)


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
