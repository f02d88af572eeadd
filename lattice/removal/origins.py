"""Reads the texts in a store or a log, and tells which of them lattice itself printed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from lattice.commit.erasure.erasures import Erasures
from lattice.commit.erasure.logs import LogEraser
from lattice.redaction import Redactor
from lattice.sources import reader
from lattice.sources.containers.text import Unreadable
from lattice.sources.model import Event, Log
from lattice.sources.own_output import is_own_tool, quoting_pipelines
from lattice.sources.registry import parser
from lattice.store.contents import Contents, StoredConversation
from lattice.store.versions import Version
from objects_format.content import Observation
from objects_format.framing import Piece, Record, line_record
from objects_format.grow_only_sets import cited_entry
from objects_format.ids import content_id

Origin = Literal["message", "tool", "bookkeeping", "intact", "filtered", "mixed"]
"""Where a text came from. An agent's `bookkeeping` may repeat any output. The last three are tool results
that lattice printed:

- `intact`: as it printed them, so each quotation stands beside its id;
- `filtered`: through a filter, or cut by the agent;
- `mixed`: perhaps along with another program's output.
"""

_CUT_BY_AGENT = r'truncated(?!\\*")'  # In quotes, it is a field of lattice's own.


class Text(NamedTuple):
    """One text, and the `data` of the record or artifact that holds it."""

    data: bytes
    text: str
    origin: Origin


def _call_origin(tool: str | None, arguments: str) -> Origin:
    """Returns the origin of whatever a tool call prints."""
    if is_own_tool(tool):
        return "intact"
    quoting = quoting_pipelines(arguments)
    if not any(quoting):
        return "tool"
    if not all(quoting):
        return "mixed"
    return "filtered" if "|" in arguments else "intact"


def _result_origin(of_call: Origin, output: str, erasures: Erasures) -> Origin:
    """Returns the origin of a tool result. One that names an erased id may be a reply saved to a file."""
    if of_call == "intact" and re.search(_CUT_BY_AGENT, output):
        return "filtered"
    if of_call == "tool" and erasures.copies.are_cited_in(output.encode()):
        return "mixed"
    return of_call


class _LogTexts:
    """Reads the texts that `erasures` leave in one log. Its records must be given in order."""

    def __init__(self, erasures: Erasures, agent: str, conversation: str = "") -> None:
        self._erasures = erasures
        self._eraser = LogEraser(erasures, agent, conversation)
        self._parse = parser(agent)
        self._calls: dict[str, Origin] = {}

    def after_erasing(self, record: Record) -> Iterator[Text]:
        erased = self._eraser.erase(Piece(record.data, record.pointer, record.hint, record.file))
        return self._texts(record.data, replace(record, data=erased))

    def before_erasing(self, record: Record) -> Iterator[Text]:
        return self._texts(record.data, record)

    def may_be_printed(self, record: Record) -> bool:
        """Tells quickly whether a record may call lattice or hold what it printed. False is certain."""
        data = record.data
        if b"lattice" in data or self._erasures.copies.are_cited_in(data):
            return True
        return any(record.file or call.encode() in data for call in self._calls)

    def _texts(self, data: bytes, record: Record) -> Iterator[Text]:
        parsed = self._parse(record)
        yield from (Text(data, event.text, self._origin(event)) for event in parsed.events)
        if not parsed.events:
            yield Text(data, parsed.title or "", "message" if parsed.title else "bookkeeping")

    def _origin(self, event: Event) -> Origin:
        if event.kind == "tool_result":
            origin = _result_origin(self._calls.get(event.call or "", "tool"), event.text, self._erasures)
            return "bookkeeping" if event.echo and origin == "tool" else origin
        if event.kind != "tool_call":
            return "message"
        if event.call:
            self._calls.pop(event.call, None)  # Some logs use a call's id again.
            origin = _call_origin(event.tool, event.text.removeprefix(f"{event.tool}\n"))
            if origin != "tool":
                self._calls[event.call] = origin
        return "tool"


class StoredTexts:
    """The texts of some snapshots, sorted by what `erasures` do to them."""

    def __init__(self, heads: Sequence[Contents], erasures: Erasures) -> None:
        self._heads = heads
        self._erasures = erasures
        self._removals = erasures.removals

    def going(self) -> Iterator[Text]:
        """Yields the texts that are forgotten or blanked."""
        for conversation, version in self._versions():
            is_forgotten = conversation.id in self._removals.forgotten_conversations
            if is_forgotten:
                yield Text(b"", version.title, "message")
            elif not self._removals.blanked:
                continue
            log = _LogTexts(self._erasures, conversation.node.agent)
            for record in version.records():
                if is_forgotten or content_id(record.data) in self._removals.blanked:
                    yield from log.before_erasing(record)
        for observation, head in self._observations():
            if self._goes(observation.artifact):
                yield self._artifact(observation, head)

    def staying(self, *, only_printed: bool = False) -> Iterator[Text]:
        """Yields what is left of the other texts. `only_printed` skips most that lattice did not print."""
        for conversation, version in self._versions():
            if conversation.id not in self._removals.forgotten_conversations:
                log = _LogTexts(self._erasures, conversation.node.agent, conversation.id)
                for record in version.records():
                    if not only_printed or log.may_be_printed(record):
                        yield from log.after_erasing(record)
        for observation, head in self._observations():
            if not self._goes(observation.artifact):
                yield self._artifact(observation, head)

    def _goes(self, artifact: str) -> bool:
        removals = self._removals
        return cited_entry(artifact) in removals.forgotten_artifacts or artifact in removals.blanked

    def _versions(self) -> Iterable[tuple[StoredConversation, Version]]:
        """Returns each version once, though both sides of a merge may have it."""
        return {
            (conversation.id, version.id): (conversation, version)
            for head in self._heads
            for conversation in head.all_conversations()
            for version in conversation.versions.values()
        }.values()

    def _observations(self) -> Iterable[tuple[Observation, Contents]]:
        return {each: head for head in self._heads for each in head.all_observations()}.items()

    def _artifact(self, observation: Observation, head: Contents) -> Text:
        data = head.artifact(observation.artifact) or b""
        text = self._erasures.without_copies(data, observation.arguments).decode(errors="replace")
        of_call = _call_origin(observation.tool, observation.arguments or "")
        return Text(data, text, _result_origin(of_call, text, self._erasures))


def printed_in_file(path: str, erasures: Erasures) -> Iterator[Text]:
    """Yields the texts that lattice may have printed in a file of logs, cleaned as `add` would clean them."""
    rules = Redactor()
    with suppress(OSError, Unreadable):
        for found in reader.read(Path(path)):
            if isinstance(found, Log):
                log = _LogTexts(erasures, found.agent)
                for record in filter(log.may_be_printed, _records_of(found)):
                    yield from log.after_erasing(replace(record, data=rules.clean(record.data)[0]))


def _records_of(log: Log) -> Iterator[Record]:
    yield from (Record(line_record(line)) for line in log.lines or ())
    for piece in chain(log.pieces, log.sidecars):
        if not piece.framing:
            yield Record(piece.data, pointer=piece.pointer, hint=piece.hint, file=piece.file)
