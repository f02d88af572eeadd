"""Finds the conversations in a text, whatever file, archive or pipe it came from."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from lattice.sources import detection, limits, transcripts
from lattice.sources.adapter import LogMetadata
from lattice.sources.detection import NO_CONVERSATION, FirstLines
from lattice.sources.documents import one_of_many, read_document
from lattice.sources.model import Found, Log, ReadProblem, Skipped
from lattice.sources.naming import Identity, by_opening, new_log, stem
from lattice.sources.registry import adapter
from lattice.sources.text import SourceText, Unreadable
from lattice.sources.values import Malformed, decode, fields
from objects_format.framing import Record, line_record

_AMID_TEXT = Skipped("has other text around its JSON, such as a comment or a code fence; keep the JSON alone")
_TAR = Skipped("is a tar archive; unpack it and add that")
_TAR_MAGIC, _TAR_MAGIC_OFFSET = (b"ustar\0", b"ustar  \0"), 257


def read_text(text: SourceText, name: str, forced: str | None) -> Iterator[Found]:
    """`forced` is the adapter that the user chose, if any."""
    try:
        for found in _read(text, stem(name), forced):
            if isinstance(found, Log):
                yield replace(found, encoding=text.encoding, bom=text.bom)
            elif not (isinstance(found, Skipped) and text.problems):
                yield found
    except Unreadable as error:
        yield ReadProblem(str(error))
    yield from text.problems


def _read(text: SourceText, name: str, forced: str | None) -> Iterator[Found]:
    if text.start.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET):  # Its files' lines would pass for one log.
        yield _TAR
    elif transcripts.is_transcript(text.start):
        yield transcripts.read_transcript(text.whole(), name)
    elif refusal := detection.lack_of_json(text):
        yield refusal
    elif detection.is_document(text, FirstLines(text)):
        yield from read_document(text, name, forced)
    else:
        yield from _read_lines(text, name, forced)


def _read_lines(text: SourceText, name: str, forced: str | None) -> Iterable[Found]:
    """The first line that is recognised decides, so a log's agent never changes as it grows."""
    opening = FirstLines(text)
    if detection.is_prose(opening):
        return [_AMID_TEXT if b'"role"' in text.start else NO_CONVERSATION]
    for line in opening.lines():
        agent = detection.claimant(fields(line.value))
        if agent in (None, "generic") and line.value and detection.find_layout(line.value):
            return _conversation_per_line(text, forced)
        if agent:
            return [_log(text, forced or agent, name, opening)]
    return [_why_not(opening)]


def _log(text: SourceText, agent: str, name: str, opening: FirstLines) -> Log | Skipped:
    heading, identity = _describe(agent, name, opening)
    if opening.reached_limit and not (identity and heading.cwd):
        # The log opens with a long run of bookkeeping. An identity found already must not change.
        opening = FirstLines(text, any_count=True)
        later_heading, later_identity = _describe(agent, name, opening)
        heading = replace(heading, cwd=later_heading.cwd) if identity else later_heading
        identity = identity or later_identity
    if identity:
        return new_log(agent, heading, identity, lines=text.lines())
    if opening.reached_limit:
        reach = f"{limits.OPENING_BYTES / limits.MIB:,.0f} MiB"
        return Skipped(f"holds no message within the limit of its first {reach}", is_log=True)
    # Any identity made now would change with the first message.
    return Skipped(f"holds no message yet that the {agent} adapter can read", is_log=True)


def _describe(agent: str, name: str, opening: FirstLines) -> tuple[LogMetadata, Identity]:
    heading = adapter(agent).describe(name, opening)
    records = (Record(line.data) for line in opening.lines())
    return heading, heading.identity or by_opening(agent, name, records)


def _conversation_per_line(text: SourceText, forced: str | None) -> Iterator[Found]:
    for number, line in enumerate(text.lines(), 1):
        if record := line_record(line):
            yield from one_of_many(record, forced, line=number)


def _why_not(opening: FirstLines) -> ReadProblem | Skipped:
    """Lines of JSON that are all broken are damage; anything else is some other kind of file."""
    lines = list(opening.lines())
    if lines and all(line.value is None and line.data.startswith(b'{"') for line in lines):
        try:
            decode(lines[0].data)
        except Malformed as error:
            return ReadProblem(str(error))
    if opening.reached_limit:
        return Skipped(limits.beyond_opening("holds no conversation that lattice knows"), is_log=True)
    return NO_CONVERSATION
