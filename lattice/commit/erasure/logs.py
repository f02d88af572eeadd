"""Takes blanked records, and copies of erased text, out of a log as it is read from start to end."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from lattice.commit.erasure.blanking import BLANK, FORGOTTEN, blanked, replaced, strings_where
from lattice.commit.erasure.erasures import Erasures
from lattice.commit.erasure.json_bytes import Range, values
from lattice.redaction import Redactor
from lattice.sources.model import Event
from lattice.sources.registry import parser
from objects_format.content import RULES_VERSION
from objects_format.framing import Piece, Record, line_record, relabelled
from objects_format.grow_only_sets import FIRST_FORMAT_RULES, BlankedText
from objects_format.ids import content_id

DISTINCTIVE_CHARACTERS = 24
"""A message shorter than this, such as "yes", may well be said again without being a copy."""
_OUTPUT_KEY = rb"(?i)stdout|output"


class LogEraser:
    """Erases in the records of one conversation, which must be given in order.

    `printing_calls` are the ids of its tool calls so far that showed something erased.
    """

    def __init__(
        self, erasures: Erasures, agent: str, conversation: str, printing_calls: Iterable[str] = ()
    ) -> None:
        self.printing_calls = set(printing_calls)
        self._erasures = erasures
        self._agent = agent
        self._conversation = conversation
        self._texts = {text for text in erasures.removals.blanked_texts if text.conversation == conversation}

    def __bool__(self) -> bool:
        """Tells whether there is anything to erase."""
        return bool(self._erasures.cited)

    def may_change(self, data: bytes) -> bool:
        """Tells quickly whether any of many records might change. False is certain, True is not."""
        copies = self._erasures.copies
        if self._erasures.removals.blanked or self._erasures.removals.quotations or self.printing_calls:
            return True
        return copies.are_cited_in(data) or copies.are_printed_by(data)

    def erase(self, piece: Piece, source: bytes | None = None) -> bytes:
        """Returns the piece's bytes, blanked if the list names it, or else without copies of erased text.

        `source` is the piece before the rules cleaned it. Older rules, or none, may have given it another id.
        """
        if piece.framing:
            return replaced(piece.data, self._titles(piece.data), BLANK) if self._texts else piece.data
        named = self._erasures.blanked
        needs_id = named or self._erasures.removals.quotations
        earlier = _under_earlier_rules(source, piece.data) if source and needs_id else []
        if any(self._erasures.is_among(data, named) for data in [piece.data, *earlier]):
            return blanked(piece.data, [event.text for event in self._events(piece)])
        for form in earlier:
            if self._texts and (repeats := self._repeats(replace(piece, data=form))):
                piece = replace(piece, data=Redactor().clean(replaced(form, repeats, BLANK))[0])
                break
        form, quotations = self._erasures.quotations_in(piece.data, *earlier)
        data = replaced(form, [*self._copies(replace(piece, data=form)), *quotations], FORGOTTEN)
        if form in earlier:
            data, _ = Redactor().clean(data)
        return replaced(data, self._repeats(replace(piece, data=data)), BLANK) if self._texts else data

    def title(self, title: str, source: str | None = None) -> str:
        """Returns the title, or a marker if it was blanked. `source` is the title before the rules."""
        if not self._texts:
            return title
        forms = [title]
        if source:
            earlier = _under_earlier_rules(source.encode(errors="replace"), title.encode(errors="replace"))
            forms += [form.decode(errors="replace") for form in earlier]
        return BLANK.decode() if any(map(self._is_blanked, forms)) else title

    def _titles(self, framing: bytes) -> list[Range]:
        """Returns the ranges of a document's blanked titles: JSON strings or Markdown headings."""
        headings = re.finditer(rb"(?m)^# *(.*\S)", framing)
        erased = (found for found in headings if self._is_blanked(found[1].decode(errors="replace")))
        return strings_where(framing, self._is_blanked) + [Range(*found.span(1)) for found in erased]

    def _copies(self, piece: Piece) -> list[Range]:
        """Returns the ranges in which a reply of lattice's quotes something erased."""
        data = piece.data
        copies = self._erasures.copies
        is_json = data.lstrip().startswith((b"{", b"["))
        ranges = copies.in_json(data) if is_json else copies.in_text(data)
        if not (copies.are_printed_by(data) or any(call.encode() in data for call in self.printing_calls)):
            return ranges
        printed = self._printed(piece)
        if not ranges and not printed and all(event.echo for event in self._events(piece)):
            # The agent's own note of that call, which may repeat what it printed.
            return [
                value.range
                for value in values(data)
                if re.search(_OUTPUT_KEY, value.key) and not value.is_number
            ]
        if ranges or not printed:
            return ranges
        if not is_json:
            return [Range(0, len(data))]
        return strings_where(data, lambda text: any(_overlap(text, output) for output in printed))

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
        """Returns the ranges that repeat a blanked message, as agents do in titles, queues and summaries."""
        ranges = strings_where(piece.data, self._is_blanked)
        if ranges and any(not event.echo for event in self._events(piece)):
            return [found for found in ranges if found.end - found.start >= DISTINCTIVE_CHARACTERS]
        return ranges

    def _is_blanked(self, text: str) -> bool:
        """Tells whether `text` is that of a blanked record in this conversation."""
        forms = self._erasures.earlier_forms(text.strip().encode(errors="replace"))
        return any(BlankedText(self._conversation, content_id(form)) in self._texts for form in forms)

    def _events(self, piece: Piece) -> Sequence[Event]:
        record = Record(piece.data, pointer=piece.pointer, hint=piece.hint, file=piece.file)
        return parser(self._agent)(record).events


class LogRedactor:
    """Does all that `add` does to one log's bytes: the rules if `rules`, erasures, then named secrets."""

    def __init__(self, erasures: Erasures, agent: str, conversation: str, *, rules: bool) -> None:
        self._rules = Redactor(rules)
        self._eraser = LogEraser(erasures, agent, conversation)
        self._secrets = erasures.secrets

    def clean_lines(self, lines: Sequence[bytes]) -> tuple[list[bytes], int]:
        """Returns the cleaned lines, and the number of secrets taken from them."""
        cleaned, by_rules = self._rules.clean_lines(lines)
        if self._eraser and self._eraser.may_change(b"".join(cleaned)):
            cleaned = [self._erase_line(line, source) for line, source in zip(cleaned, lines, strict=True)]
        cleaned, known = self._secrets.clean_lines(cleaned)
        return cleaned, by_rules + known

    def clean_piece(self, piece: Piece) -> tuple[Piece, int]:
        """Returns the cleaned piece of a document, and the number of secrets taken from it."""
        data, by_rules = self._rules.clean(piece.data)
        if self._eraser:
            data = self._eraser.erase(replace(piece, data=data), piece.data)
        data, known = self._secrets.clean(data)
        return relabelled(replace(piece, data=data), self._clean_label), by_rules + known

    def clean_text(self, text: str) -> str:
        """Returns the log's title or folder, cleaned."""
        return self._secrets.clean_text(self._eraser.title(self._rules.clean_text(text), text))

    def _clean_label(self, text: str) -> str:
        return self._secrets.clean_text(self._rules.clean_text(text))

    def _erase_line(self, line: bytes, source: bytes) -> bytes:
        record = line_record(line)
        if not record:
            return line
        ending = line[len(record) :]
        return self._eraser.erase(Piece(record), line_record(source)) + ending


def _under_earlier_rules(source: bytes, cleaned: bytes) -> list[bytes]:
    """Returns what older rules, or none, would have stored of `source`, where that is not `cleaned`."""
    if source == cleaned:
        return []  # Newer rules only ever find more.
    versions = range(FIRST_FORMAT_RULES, RULES_VERSION)
    forms = [Redactor(version=version).clean(source)[0] for version in versions]
    return [form for form in [*forms, source] if form != cleaned]


def _overlap(string: str, output: str) -> bool:
    """Tells whether a record's string is part of an output, or the output after an agent's status lines."""
    return string.strip() in output or (bool(output.strip()) and string.strip().endswith(output.strip()))
