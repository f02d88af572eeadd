"""Finds the conversations in a text, whatever file, archive or pipe it came from."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from lattice.sources import limits
from lattice.sources.adapter import LogMetadata
from lattice.sources.containers.text import SourceText, Unreadable
from lattice.sources.model import Found, Log, ReadProblem, Skipped
from lattice.sources.naming import Identity, identity_from_first_message, new_log, stem
from lattice.sources.reading import candidates, detection
from lattice.sources.reading.detection import NO_CONVERSATION, FirstLines
from lattice.sources.registry import FALLBACK, adapter
from lattice.sources.values import Malformed, decode, fields
from objects_format.framing import Record, line_record

_AMID_TEXT = Skipped("has other text around its JSON, such as a comment or a code fence; keep the JSON alone")
_TAR = Skipped("is a tar archive; unpack it and add that")
_TAR_MAGIC = (b"ustar\0", b"ustar  \0")
_TAR_MAGIC_OFFSET = 257


def read_text(text: SourceText, name: str, forced: str | None) -> Iterator[Found]:
    """Yields a text's conversations, then its problems.

    `forced` is the adapter that the user chose, if any.
    """
    try:
        for found in _read(text, stem(name), forced):
            if isinstance(found, Log):
                yield replace(found, encoding=text.encoding, bom=text.bom)
            elif not (isinstance(found, Skipped) and text.problems):
                yield found
    except Unreadable as error:
        yield ReadProblem(str(error))
    yield from text.problems


def _read(text: SourceText, name: str, forced: str | None) -> Iterable[Found]:
    """Chooses the reader for a text: an agent's own, the one for JSON documents, or the one for JSONL."""
    if text.is_binary:
        return [NO_CONVERSATION]
    if text.start.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET):  # Its files' lines would pass for one log.
        return [_TAR]
    for agent in candidates.agents():
        if agent.read_text and (found := agent.read_text(text, name)) is not None:
            return found
    if refusal := detection.refusal_without_json(text):
        return [refusal]
    if detection.is_document(text, FirstLines(text)):
        from lattice.sources.reading.documents import read_document  # A hook's log is no document.

        return read_document(text, name, forced)
    return _read_lines(text, name, forced)


def _read_lines(text: SourceText, name: str, forced: str | None) -> Iterable[Found]:
    """Reads a JSONL text.

    The first line that is recognised decides, so a log's agent never changes as it grows.
    """
    first_lines = FirstLines(text)
    if detection.is_prose(first_lines):
        return [_AMID_TEXT if b'"role"' in text.start else NO_CONVERSATION]
    for line in first_lines.lines():
        agent = detection.agent_of_record(fields(line.value))
        if agent in (None, FALLBACK) and line.value and detection.find_layout(line.value):
            return _conversation_per_line(text, forced)
        if agent:
            return [_log(text, forced or agent, name, first_lines)]
    return [_refusal(first_lines)]


def _log(text: SourceText, agent: str, name: str, first_lines: FirstLines) -> Log | Skipped:
    """Returns the text as one log of `agent`, unless it holds nothing yet to make an id from."""
    metadata, identity = _describe(agent, name, first_lines)
    if first_lines.reached_limit and not (identity and metadata.cwd):
        # The log opens with a long run of bookkeeping. An identity found already must not change.
        first_lines = FirstLines(text, any_count=True)
        later_metadata, later_identity = _describe(agent, name, first_lines)
        if identity:
            metadata = replace(metadata, cwd=later_metadata.cwd)
        else:
            metadata = later_metadata
            identity = later_identity
    if identity:
        return new_log(agent, metadata, identity, lines=text.lines())
    if first_lines.reached_limit:
        reach = f"{limits.OPENING_BYTES / limits.MIB:,.0f} MiB"
        return Skipped(f"holds no message within the limit of its first {reach}", is_log=True)
    # Any identity made now would change with the first message.
    return Skipped(f"holds no message yet that the {agent} adapter can read", is_log=True)


def _describe(agent: str, name: str, first_lines: FirstLines) -> tuple[LogMetadata, Identity]:
    metadata = adapter(agent).describe(name, first_lines)
    records = (Record(line.data) for line in first_lines.lines())
    return metadata, metadata.identity or identity_from_first_message(agent, name, records)


def _conversation_per_line(text: SourceText, forced: str | None) -> Iterator[Found]:
    from lattice.sources.reading.documents import read_one_of_many

    for number, line in enumerate(text.lines(), 1):
        if record := line_record(line):
            yield from read_one_of_many(record, forced, line=number)


def _refusal(first_lines: FirstLines) -> ReadProblem | Skipped:
    """Says why no line was recognised.

    JSON lines that are all broken are damage; anything else is another kind of file.
    """
    lines = list(first_lines.lines())
    if lines and all(line.value is None and line.data.startswith(b'{"') for line in lines):
        try:
            decode(lines[0].data)
        except Malformed as error:
            return ReadProblem(str(error))
    if first_lines.reached_limit:
        return Skipped(limits.beyond_opening("holds no conversation that lattice knows"), is_log=True)
    return NO_CONVERSATION
