"""Takes blanked records, and copies of erased text, out of a log as it is read from start to end."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from lattice.commit.erasure.blanking import BLANK, FORGOTTEN, blanked, replaced, strings_where
from lattice.commit.erasure.erasures import Erasures
from lattice.commit.erasure.json_bytes import Range
from lattice.redaction import Redactor
from lattice.sources.model import Event
from lattice.sources.registry import parser
from objects_format.framing import Piece, Record, line_record
from objects_format.ids import content_id
from objects_format.ledgers import BlankedText

DISTINCTIVE_CHARACTERS = 24
"""A message shorter than this, such as "yes", may well be said again without being a copy."""


class LogEraser:
    """For one conversation. `printing_calls` are its tool calls so far that showed something erased."""

    def __init__(
        self, erasures: Erasures, agent: str, conversation: str, printing_calls: Iterable[str] = ()
    ) -> None:
        self.printing_calls = set(printing_calls)
        self._erasures = erasures
        self._agent = agent
        self._conversation = conversation
        self._texts = {text for text in erasures.removals.blanked_texts if text.conversation == conversation}

    def __bool__(self) -> bool:
        return bool(self._erasures.cited)

    def may_change(self, data: bytes) -> bool:
        """A quick look at many records at once."""
        copies = self._erasures.copies
        if self._erasures.removals.blanked or self.printing_calls:
            return True
        return copies.are_cited_in(data) or copies.are_printed_by(data)

    def erase(self, piece: Piece, source: bytes | None = None) -> bytes:
        """`source` is the piece before the rules cleaned it: older rules, or none, may have stored that."""
        if piece.framing:
            return replaced(piece.data, self._titles(piece.data), BLANK) if self._texts else piece.data
        named = self._erasures.blanked
        if any(self._erasures.is_among(data, named) for data in {piece.data, source or piece.data}):
            return blanked(piece.data, [event.text for event in self._events(piece)])
        data = replaced(piece.data, self._copies(piece), FORGOTTEN)
        return replaced(data, self._repeats(replace(piece, data=data)), BLANK) if self._texts else data

    def title(self, title: str) -> str:
        return BLANK.decode() if self._texts and self._is_blanked(title) else title

    def _titles(self, framing: bytes) -> list[Range]:
        """A document has its title in a JSON string or in a Markdown heading."""
        headings = re.finditer(rb"(?m)^# *(.*\S)", framing)
        erased = (found for found in headings if self._is_blanked(found[1].decode(errors="replace")))
        return strings_where(framing, self._is_blanked) + [Range(*found.span(1)) for found in erased]

    def _copies(self, piece: Piece) -> list[Range]:
        data, copies = piece.data, self._erasures.copies
        is_json = data.lstrip().startswith((b"{", b"["))
        ranges = copies.in_json(data) if is_json else copies.in_text(data)
        if not (copies.are_printed_by(data) or any(call.encode() in data for call in self.printing_calls)):
            return ranges
        printed = self._printed(piece)
        if ranges or not printed:
            return ranges
        if not is_json:
            return [Range(0, len(data))]
        return strings_where(data, lambda text: any(text.strip() in output for output in printed))

    def _printed(self, piece: Piece) -> list[str]:
        """Follows the calls in a record, and returns the results of those that showed something erased."""
        outputs = []
        for event in self._events(piece):
            if event.kind == "tool_call" and event.call:
                self.printing_calls.discard(event.call)  # Some logs use a call's id again.
                if self._erasures.copies.are_printed_by(event.text.encode()):
                    self.printing_calls.add(event.call)
            elif event.kind == "tool_result" and event.call in self.printing_calls:
                outputs.append(event.text)
        return outputs

    def _repeats(self, piece: Piece) -> list[Range]:
        """Agents write a message again in titles, queues and summaries of their own."""
        ranges = strings_where(piece.data, self._is_blanked)
        if ranges and any(not event.echo for event in self._events(piece)):
            return [found for found in ranges if found.end - found.start >= DISTINCTIVE_CHARACTERS]
        return ranges

    def _is_blanked(self, text: str) -> bool:
        forms = self._erasures.earlier_forms(text.strip().encode(errors="replace"))
        return any(BlankedText(self._conversation, content_id(form)) in self._texts for form in forms)

    def _events(self, piece: Piece) -> Sequence[Event]:
        record = Record(piece.data, pointer=piece.pointer, hint=piece.hint, file=piece.file)
        return parser(self._agent)(record).events


class LogCleaner:
    """All that `add` does to one log's bytes: the rules if `rules`, then erasures, then known secrets."""

    def __init__(self, erasures: Erasures, agent: str, conversation: str, *, rules: bool) -> None:
        self._rules = Redactor(rules)
        self._eraser = LogEraser(erasures, agent, conversation)
        self._secrets = erasures.secrets

    def clean_lines(self, lines: Sequence[bytes]) -> tuple[list[bytes], int]:
        """The lines, and the number of secrets taken from them."""
        cleaned, by_rules = self._rules.clean_lines(lines)
        if self._eraser and self._eraser.may_change(b"".join(cleaned)):
            cleaned = [self._erase_line(line, source) for line, source in zip(cleaned, lines, strict=True)]
        cleaned, known = self._secrets.clean_lines(cleaned)
        return cleaned, by_rules + known

    def clean_piece(self, piece: Piece) -> tuple[Piece, int]:
        data, by_rules = self._rules.clean(piece.data)
        if self._eraser:
            data = self._eraser.erase(replace(piece, data=data), piece.data)
        data, known = self._secrets.clean(data)
        return piece if data is piece.data else replace(piece, data=data), by_rules + known

    def clean_text(self, text: str) -> str:
        """For the log's title and folder."""
        return self._secrets.clean_text(self._eraser.title(self._rules.clean_text(text)))

    def _erase_line(self, line: bytes, source: bytes) -> bytes:
        record = line_record(line)
        return (
            self._eraser.erase(Piece(record), line_record(source)) + line[len(record) :] if record else line
        )
