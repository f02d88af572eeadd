"""Finds what goes with a forgotten conversation: its subagents, tool results, and the ids that cite it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from lattice.commit.erasure.erasures import Erasures
from lattice.removal.entries import Aliases, entries_for
from lattice.removal.protection import events_with, receipts_in, versions_of
from lattice.store.contents import Contents, StoredConversation
from objects_format.content import Observation
from objects_format.grow_only_sets import Removals, cited_entry, former_entry, session_entry


def cascade_entries(forgotten: Removals, heads: Sequence[Contents]) -> Removals:
    """Returns entries for everything in `heads` that belongs to what is `forgotten`.

    A merge calls this too, since each machine may hold parts that the others never saw.
    """
    erasures = Erasures(forgotten)
    if not (forgotten.forgotten_conversations or erasures.artifacts):
        return Removals()
    stored = [conversation for head in heads for conversation in head.all_conversations()]
    ids = _with_relatives(forgotten.forgotten_conversations, stored)
    going = [conversation for conversation in stored if conversation.id in ids]
    staying = [conversation for conversation in stored if conversation.id not in ids]
    live_sessions = _sessions(staying)
    ended_sessions = _sessions(going) - live_sessions

    observations = [observation for head in heads for observation in head.all_observations()]
    lost = set(_observed_by(going, staying, observations))
    forgot_session = cache(erasures.forgot_session)
    for observation in observations:
        if observation.session not in live_sessions and forgot_session(observation.session):
            lost.add(observation)

    cited = {*_record_ids(going), *_tool_result_ids(lost, observations, erasures.artifacts)}
    return Removals(
        forgotten_conversations=frozenset(ids | {session_entry(name) for name in ended_sessions if name}),
        forgotten_observations=entries_for(lost),
        forgotten_artifacts=frozenset(map(cited_entry, _with_earlier_ids(cited, forgotten))),
    )


def _with_relatives(entries: Iterable[str], stored: list[StoredConversation]) -> set[str]:
    """Returns these entries, with those for the same logs under their other ids, and for their subagents."""
    found = set(entries)
    while more := {entry for conversation in stored for entry in _entries_for(conversation, found)} - found:
        found |= more
    return found


def _entries_for(conversation: StoredConversation, found: set[str]) -> Iterator[str]:
    """Yields an entry for each id of a conversation, if `found` names it in any way or names its parent."""
    node = conversation.node
    names = (conversation.id, former_entry(conversation.id), node.former, node.successor, node.parent)
    if not found.isdisjoint(names):
        yield conversation.id
        if node.successor:
            yield node.successor
        if node.former:
            yield former_entry(node.former)


def _record_ids(conversations: list[StoredConversation]) -> Iterator[str]:
    for version in versions_of(conversations):
        for chunk in version.files:
            yield from (record.id for record in version.chunk_index(chunk).records)


def _tool_result_ids(
    lost: set[Observation], observations: list[Observation], named: set[str]
) -> Iterator[str]:
    """Yields the ids of the artifacts that go, and of their observations.

    An artifact goes if the user `named` it, or if all its observations are `lost`.
    """
    staying = {kept.artifact for kept in observations if kept not in lost} - named
    for observation in observations:
        if observation.artifact not in staying:
            yield from (observation.artifact, observation.id)


def _with_earlier_ids(ids: set[str], removals: Removals) -> set[str]:
    """Returns `ids` with those that the same things had before a `redact`, which older replies cite.

    Ids are compared by their first digits, since the index has no more of a record's id.
    """
    entries = set(map(cited_entry, ids))
    cleaned = (alias.new for alias in removals.aliases if cited_entry(alias.new) in entries)
    return ids | Aliases(removals.aliases).with_aliases(cleaned)


def _observed_by(
    going: list[StoredConversation], staying: list[StoredConversation], observations: list[Observation]
) -> list[Observation]:
    """Returns the observations that belong to the conversations that go.

    A subagent shares its parent's session. So in a session that lives on, an observation belongs to a
    conversation only if that conversation holds its call or its receipt.
    """
    ended = _sessions(going)
    living = _sessions(staying)
    calls = {event.call for event in events_with("call", versions_of(going))}
    receipts = receipts_in(versions_of(going))
    unshared_receipts = receipts - receipts_in(versions_of(staying)) if receipts else set()

    def belongs(observation: Observation) -> bool:
        if observation.session in living:
            is_named = observation.call in calls or observation.id in receipts
            return observation.session in ended and is_named
        return observation.session in ended or observation.id in unshared_receipts

    return [observation for observation in observations if belongs(observation)]


def _sessions(conversations: list[StoredConversation]) -> set[str | None]:
    return {conversation.node.session for conversation in conversations} - {None}
