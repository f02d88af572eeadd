"""The entries that blank one record or tool result, with its twin and whatever repeats it."""

import re
from collections.abc import Iterator

from lattice.cache.build import Cache
from lattice.commit.erasure.json_bytes import text_of, values
from lattice.commit.erasure.logs import DISTINCTIVE_CHARACTERS
from lattice.errors import InvalidArgument
from lattice.history.names import NamedArtifact, NamedRecord, resolve
from lattice.sources.model import Event, Parsed
from lattice.sources.own_output import receipt_ids
from lattice.sources.registry import parser
from lattice.store.contents import Contents, StoredConversation
from objects_format.content import Observation
from objects_format.framing import Record
from objects_format.ids import content_id
from objects_format.ledgers import BlankedText, Removals, cited_entry


def blanking(cache: Cache, contents: Contents, name: str) -> Removals:
    """A tool result may be both a record in a log and an artifact. Naming either blanks both."""
    match resolve(cache, name):
        case NamedRecord(_, location, record):
            conversation = contents.conversation(location.conversation)
            assert conversation is not None
            return _record(cache, contents, conversation, record)
        case NamedArtifact(artifact):
            return _artifact(cache, contents, artifact)
    raise InvalidArgument(
        f"{name} is not one message or tool result.",
        "Give an id from `lattice search`, or CONVERSATION:LINE. `lattice forget` removes a conversation.",
    )


def _record(cache: Cache, contents: Contents, conversation: StoredConversation, record: Record) -> Removals:
    parsed = parser(conversation.node.agent)(record)
    said = [event.text.strip() for event in parsed.events if event.kind != "tool_call"]
    said = [text for text in [*said, parsed.title] if text]
    forks = map(contents.conversation, cache.catalog.replays_of(conversation.id))
    texts = frozenset(
        BlankedText(holder.id, content_id(text.strip().encode()))
        for holder in [conversation, *filter(None, forks)]
        for text in [*said, *_derived_texts(holder, said)]
    )
    entries = Removals(blanked=frozenset([content_id(record.data)]), blanked_texts=texts)
    for observation in contents.all_observations():
        for event in parsed.events:
            entries = _with_twin(entries, observation, event, conversation.node.session)
    return entries


def _with_twin(entries: Removals, observation: Observation, event: Event, session: str | None) -> Removals:
    """Adds what the vault holds of the same call: its arguments, or its result."""
    is_same_call = bool(event.call) and (observation.session, observation.call) == (session, event.call)
    if event.kind == "tool_call" and is_same_call:
        return entries.union(Removals(blanked=frozenset([observation.id])))
    if event.kind == "tool_result" and (is_same_call or _stands_for(event, observation)):
        return entries.union(_observed(observation))
    return entries


def _stands_for(result: Event, observation: Observation) -> bool:
    if len(result.text) <= observation.size and content_id(result.text.encode()) == observation.artifact:
        return True
    return observation.id in result.text and receipt_ids(result.text) == [observation.id]


def _observed(observation: Observation) -> Removals:
    return Removals(
        blanked=frozenset([observation.artifact]),
        forgotten_artifacts=frozenset([cited_entry(observation.id)]),
    )


def _artifact(cache: Cache, contents: Contents, artifact: str) -> Removals:
    entries = Removals()
    observations = [seen for seen in contents.all_observations() if seen.artifact == artifact]
    for observation in observations:
        entries = entries.union(_observed(observation))
    for conversation in contents.all_conversations():
        calls = {seen.call for seen in observations if seen.session == conversation.node.session} - {None}
        for record, parsed in _parsed_records(conversation) if calls else ():
            results = (event for event in parsed.events if event.kind == "tool_result")
            if any(result.call in calls and not receipt_ids(result.text) for result in results):
                entries = entries.union(_record(cache, contents, conversation, record))
    return entries


def _derived_texts(conversation: StoredConversation, said: list[str]) -> Iterator[str]:
    """Titles that share a word with what was said, and bookkeeping that quotes it."""
    words = _words(" ".join(said))
    titles = {version.manifest.title for version in conversation.versions.values()}
    for record, parsed in _parsed_records(conversation):
        titles.add(parsed.title)
        if all(event.echo for event in parsed.events):
            strings = (text_of(record.data, value) for value in values(record.data))
            yield from (string for string in strings if any(_quotes(string, text) for text in said))
    yield from (title for title in titles if title and (_words(title) & words or title in " ".join(said)))


def _quotes(string: str, said: str) -> bool:
    """Whether `string` holds all that was said, or is its start cut short."""
    if len(said) < DISTINCTIVE_CHARACTERS or len(string) < DISTINCTIVE_CHARACTERS:
        return False
    start = " ".join(string.split()).rstrip(".…")
    return said in string or " ".join(said[: 4 * len(string)].split()).startswith(start)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def _parsed_records(conversation: StoredConversation) -> Iterator[tuple[Record, Parsed]]:
    parse = parser(conversation.node.agent)
    return (
        (record, parse(record)) for version in conversation.versions.values() for record in version.records()
    )
