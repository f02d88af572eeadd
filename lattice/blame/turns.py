"""Finds the prompt that led to an edit, and what the agent said of it. Messages go by their events' ids."""

from functools import cache as remembered

from msgspec import Struct

from lattice.blame.results import Quote
from lattice.cache.build import Cache
from lattice.cache.occurrences import Filters
from lattice.cache.tables import ids
from lattice.cache.tables.conversations import ConversationRow
from lattice.cache.tables.edits import StoredEdit
from lattice.search.texts import Texts
from lattice.system import clock

_TERSE_CHARACTERS = 40
"""A shorter prompt, such as "yes, do both", says little without the one before it."""


class _Message(Struct, gc=False):
    id: int
    role: str
    time: int | None
    length: int
    abandoned: bool


class Turns:
    """Reads the messages around edits, each once."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._texts = Texts(cache)
        self._messages = remembered(self._read_messages)
        self.conversation = remembered(self._read_conversation)
        self.quote = remembered(self._read_quote)
        self.prompt = remembered(self._find_prompt)

    def _find_prompt(self, edit: StoredEdit) -> int | None:
        """Returns what the person last typed before an edit: for a subagent's, before its parent began it."""
        conversation = self.conversation(edit.conversation)
        if conversation.parent:
            return self._prompt_in_parent(conversation, {conversation.id})
        prompts = (
            message.id
            for message in reversed(self._messages(edit.slot))
            if message.id < edit.next_message and message.role == "user"
            if edit.is_abandoned or not message.abandoned
        )
        return next(prompts, None)

    def _prompt_in_parent(self, subagent: ConversationRow, visited: set[str]) -> int | None:
        query = "SELECT slot FROM versions WHERE conversation = ? AND age = 0"
        slot = self._cache.catalog.value(query, (subagent.parent,))
        if slot is None or subagent.parent is None or subagent.parent in visited or subagent.start is None:
            return None
        parent = self.conversation(subagent.parent)
        if parent.parent:
            return self._prompt_in_parent(parent, visited | {parent.id})
        prompts = (message for message in self._messages(slot) if message.role == "user")
        return max((each.id for each in prompts if each.time and each.time <= subagent.start), default=None)

    def followed_up(self, prompt: int | None) -> int | None:
        """Returns the last prompt of some length before a terse one, or None if `prompt` is not terse."""
        if prompt is None:
            return None
        prompts = [
            message.id
            for message in self._messages(ids.slot_of(prompt))
            if message.role == "user" and message.id <= prompt and message.length >= _TERSE_CHARACTERS
            if message.id == prompt or not message.abandoned
        ]
        return prompts[-1] if prompts and prompts[-1] != prompt else None

    def reply(self, edit: StoredEdit, committed: int | None) -> int | None:
        """Returns the agent's fullest account of an edit: after it, in its turn, and until it was committed.

        Failing that, it is what the agent said just before.
        """
        messages = self._messages(edit.slot)
        after = []
        for message in (message for message in messages if message.id >= edit.next_message):
            if message.role == "user":
                break
            after.append(message)
            if committed and (message.time or 0) > committed:
                break
        before = [each for each in messages if each.id == edit.next_message - 1 and each.role != "user"]
        return max(after or before, key=lambda message: message.length).id if after or before else None

    def _read_messages(self, slot: int) -> list[_Message]:
        span = ids.message_ids(slot)
        clauses = (
            "FROM events e JOIN event_types t ON t.id = e.type WHERE e.id >= ? AND e.id < ? ORDER BY e.id"
        )
        return self._cache.catalog.select(_Message, clauses, (span.start, span.stop), id="e.id")

    def _read_conversation(self, name: str) -> ConversationRow:
        return self._cache.catalog.select(ConversationRow, "FROM conversations WHERE id = ?", (name,))[0]

    def _read_quote(self, message: int | None) -> Quote | None:
        if message is None:
            return None
        [occurrence] = self._cache.catalog.occurrences.of_events([message], Filters())
        loaded = self._texts.load(occurrence)
        return Quote(loaded.id, loaded.text.decode(), clock.iso_or_none(occurrence.time), loaded.citation())
