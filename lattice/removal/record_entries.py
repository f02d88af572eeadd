"""Makes the entries for `redact --record`, which blanks one message or tool result wherever it is kept."""

import re
from collections.abc import Iterator

from lattice.cache.build import Cache
from lattice.cache.tables.events import Events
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
from objects_format.grow_only_sets import BlankedText, Removals, cited_entry
from objects_format.ids import content_id


def entries_to_blank(cache: Cache, contents: Contents, name: str) -> Removals:
    """Returns the entries that blank the record or artifact called `name`.

    A tool result may be both a record in a log and an artifact. Naming either blanks both.
    """
    match resolve(cache, name):
        case NamedRecord(_, location, record):
            conversation = contents.conversation(location.conversation)
            assert conversation is not None
            return _record_entries(cache, contents, conversation, record)
        case NamedArtifact(artifact):
            return _artifact_entries(cache, contents, artifact)
    raise InvalidArgument(
        f"{name} is not one message or tool result.",
        "Give an id from `lattice search`, or CONVERSATION:LINE. `lattice forget` removes a conversation.",
    )


def _record_entries(
    cache: Cache, contents: Contents, conversation: StoredConversation, record: Record
) -> Removals:
    """Returns the entries for a record, its repetitions here and in forks, and its archived tool calls."""
    parsed = parser(conversation.node.agent)(record)
    messages = [event.text.strip() for event in parsed.events if event.kind != "tool_call"]
    texts = [text for text in [*messages, parsed.title] if text]
    forks = map(contents.conversation, cache.table(Events).replays_of(conversation.id))
    repeated: set[BlankedText] = set()
    for holder in [conversation, *filter(None, forks)]:
        for text in [*texts, *_repetitions(holder, texts)]:
            repeated.add(BlankedText(holder.id, content_id(text.strip().encode())))
    entries = Removals(blanked=frozenset([content_id(record.data)]), blanked_texts=frozenset(repeated))
    for observation in contents.all_observations():
        for event in parsed.events:
            entries = _with_archived_call(entries, observation, event, conversation.node.session)
    return entries


def _with_archived_call(
    entries: Removals, observation: Observation, event: Event, session: str | None
) -> Removals:
    """Returns `entries` with the arguments or the result of `observation`, if `event` is the same call."""
    is_same_call = bool(event.call) and (observation.session, observation.call) == (session, event.call)
    if event.kind == "tool_call" and is_same_call:
        return entries.union(Removals(blanked=frozenset([observation.id])))
    if event.kind == "tool_result" and (is_same_call or _stands_for(event, observation)):
        return entries.union(_result_entries(observation))
    return entries


def _stands_for(result: Event, observation: Observation) -> bool:
    """Tells whether a result in a log is the observed output itself, or the receipt for it."""
    if len(result.text) <= observation.size and content_id(result.text.encode()) == observation.artifact:
        return True
    return observation.id in result.text and receipt_ids(result.text) == [observation.id]


def _result_entries(observation: Observation) -> Removals:
    """Returns the entries that blank an archived result and the previews in its receipts."""
    return Removals(
        blanked=frozenset([observation.artifact]),
        forgotten_artifacts=frozenset([cited_entry(observation.id)]),
    )


def _artifact_entries(cache: Cache, contents: Contents, artifact: str) -> Removals:
    """Returns the entries for an artifact, and for the records that hold the same result in full."""
    entries = Removals()
    observations = [each for each in contents.all_observations() if each.artifact == artifact]
    for observation in observations:
        entries = entries.union(_result_entries(observation))
    for conversation in contents.all_conversations():
        calls = {each.call for each in observations if each.session == conversation.node.session} - {None}
        if not calls:
            continue
        for record, parsed in _parsed_records(conversation):
            results = (event for event in parsed.events if event.kind == "tool_result")
            if any(result.call in calls and not receipt_ids(result.text) for result in results):
                entries = entries.union(_record_entries(cache, contents, conversation, record))
    return entries


def _repetitions(conversation: StoredConversation, texts: list[str]) -> Iterator[str]:
    """Yields the titles that share a word with `texts`, and the agent's own notes that quote them."""
    words = _words(" ".join(texts))
    titles = {version.manifest.title for version in conversation.versions.values()}
    for record, parsed in _parsed_records(conversation):
        titles.add(parsed.title)
        if all(event.echo for event in parsed.events):
            strings = (text_of(record.data, value) for value in values(record.data))
            yield from (string for string in strings if any(_quotes(string, text) for text in texts))
    yield from (title for title in titles if title and (_words(title) & words or title in " ".join(texts)))


def _quotes(string: str, text: str) -> bool:
    """Tells whether `string` holds all of `text`, or is its start cut short."""
    if len(text) < DISTINCTIVE_CHARACTERS or len(string) < DISTINCTIVE_CHARACTERS:
        return False
    start = " ".join(string.split()).rstrip(".…")
    opening = " ".join(text[: 4 * len(string)].split())  # Enough of it, even if most is white space.
    return text in string or opening.startswith(start)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def _parsed_records(conversation: StoredConversation) -> Iterator[tuple[Record, Parsed]]:
    parse = parser(conversation.node.agent)
    for version in conversation.versions.values():
        for record in version.records():
            yield record, parse(record)
