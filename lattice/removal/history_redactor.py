"""Takes the removal list's erasures out of stored text, and keeps account of what it changed."""

import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from lattice.commit.erasure.blanking import BLANK
from lattice.commit.erasure.erasures import Erasures
from lattice.errors import StoreTooNew
from lattice.redaction import Redactor, spans
from lattice.removal.entries import Aliases
from objects_format.content import RULES_VERSION, Observation
from objects_format.framing import line_record
from objects_format.grow_only_sets import FIRST_FORMAT_RULES, Alias, Removals, Rescan, Tag, Tags
from objects_format.ids import content_id


class Redacted(NamedTuple):
    data: bytes
    replacements: int


class HistoryRedactor:
    """Redacts one stored text at a time. `records`, `artifacts` and `versions` gather the old and new ids.

    Named secrets go from every text. The rules apply only to the texts that the list names. With `rescan`
    they apply to all, and the texts that they change are named for other machines.
    """

    def __init__(self, removals: Removals, *, rescan: bool = False) -> None:
        needed = max((entry.rules for entry in removals.rescans), default=0)
        if needed > RULES_VERSION:
            raise StoreTooNew(f"Secrets were removed by version {needed} of the rules, which is too new.")
        aliases = Aliases(removals.aliases)
        self.erasures = Erasures(removals)
        self.erasures.blanked = aliases.with_aliases(removals.blanked)
        self.erased: dict[str, bytes] = {}
        """What becomes of the records that are blanked or hold a copy, by id. A `LogEraser` tells."""
        self.before_change: Callable[[bytes], None] | None = None
        """Called with each text in which a named secret was found."""
        self._secrets = self.erasures.secrets
        self._rescanned = _newest_rules_by_id(removals.rescans, aliases)
        self._rescan = rescan
        self._is_idle = not (removals.secrets or removals.rescans or rescan or self.erasures.cited)
        self._erased_copies: set[str] = set()
        self._rescans: set[Rescan] = set()
        self.records: set[Alias] = set()
        self.artifacts: set[Alias] = set()
        self.versions: set[Alias] = set()
        self.labels: set[str] = set()
        """The titles, paths, arguments, messages and names that were changed, as they are now."""

    def __bool__(self) -> bool:
        """Tells whether there is anything to redact."""
        return not self._is_idle

    @property
    def changes(self) -> int:
        """The number of distinct texts changed so far."""
        return len(self.records) + len(self.artifacts) + len(self.labels)

    def entries(self) -> Removals:
        """Returns the entries that the removal list must gain for the changes made so far."""
        aliases = self.records | self.artifacts | self.versions
        return Removals(
            aliases=frozenset(aliases),
            rescans=frozenset(self._rescans),
            erased_copies=frozenset(self._erased_copies - self.erasures.removals.blanked),
        )

    @property
    def leaves_records_alone(self) -> bool:
        """Whether no record can change, as after a `forget` of which no copy has turned up so far."""
        return not (self._rescan or self._rescanned or self.erased or self.erasures.removals.secrets)

    def may_change(self, data: bytes) -> bool:
        """Tells quickly whether any record in a chunk might change. False is certain, True is not."""
        return self._rescan or bool(self._rescanned or self.erased) or self._secrets.fingerprints_in(data)

    def line(self, line: bytes) -> bytes:
        """Redacts a line of a JSONL log, and keeps its line ending."""
        record = line_record(line)
        cleaned, count = self._clean(line, record)
        if count:
            self.records.add(Alias(content_id(record), content_id(line_record(cleaned))))
        return cleaned

    def record(self, record: bytes) -> bytes:
        """Redacts a message of a document, or a row of a database."""
        cleaned, count = self._clean(record, record)
        if count:
            self.records.add(Alias(content_id(record), content_id(cleaned)))
        return cleaned

    def artifact(self, data: bytes, command: str | None = None) -> Redacted:
        """Redacts a tool result. `command` is the call that printed it."""
        is_blanked = self.erasures.is_among(data, self.erasures.blanked)
        erased = BLANK if is_blanked else self.erasures.without_copies(data, command)
        cleaned, count = self._clean(erased, data)
        if erased != data:
            self._erased_copies.add(content_id(data))
            count += 1
        if count:
            self.artifacts.add(Alias(content_id(data), content_id(cleaned)))
        return Redacted(cleaned, count)

    def framing(self, data: bytes) -> bytes:
        """Redacts the text between a document's messages."""
        cleaned, count = self._clean(data, data)
        if count:
            self.labels.add(cleaned.decode(errors="replace"))
        return cleaned

    def label(self, text: str) -> str:
        """Redacts a title, a path, a snapshot's message or a similar short text."""
        return self.framing(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    def optional_label(self, text: str | None) -> str | None:
        return self.label(text) if text else text

    def observation(self, observation: Observation) -> Observation:
        """Redacts the texts that describe a tool call. The id stays, since receipts name it."""
        if observation.arguments and observation.id in self.erasures.blanked:
            observation = replace(observation, arguments=BLANK.decode())
        fields = ("agent", "session", "call", "tool", "arguments", "cwd")
        cleaned = {field: self.optional_label(getattr(observation, field)) for field in fields}
        return replace(observation, **cleaned)

    def tags(self, tags: Tags) -> Tags:
        return Tags(frozenset(map(self._tag, tags.created)), frozenset(map(self._tag, tags.deleted)))

    def _tag(self, tag: Tag) -> Tag:
        """Redacts a tag's name with a plain word, since a name may not hold a marker's brackets."""
        return replace(tag, name=re.sub(r'"?\[REDACTED:[^]]+\]"?', "REDACTED", self.label(tag.name)))

    def _clean(self, data: bytes, named: bytes) -> Redacted:
        """Applies erasures, then the rules, then the named secrets.

        `named` is the start of `data` by whose hash the removal list knows it: a line without its ending.
        """
        name = content_id(named) if self._rescan or self._rescanned or self.erased else ""
        rules = self._rescanned.get(name)
        if self._rescan and spans(data):
            rules = _oldest_sufficient_rules(data)
            self._rescans.add(Rescan(name, rules))
        cleaned = data
        by_rules = 0
        is_erased = name in self.erased and data.startswith(named)
        if is_erased:
            self._erased_copies.add(name)
            cleaned = self.erased[name] + data[len(named) :]
        if rules:
            cleaned, by_rules = Redactor(version=rules).clean(cleaned)
        cleaned, known = self._secrets.clean(cleaned)
        if known and self.before_change:
            self.before_change(data)
        return Redacted(cleaned, int(is_erased) + by_rules + known)


def _oldest_sufficient_rules(data: bytes) -> int:
    """Returns the oldest version of the rules that finds the same secrets in `data` as today's.

    Naming newer rules than the text needs would shut out older machines for nothing.
    """
    wanted = spans(data)
    older = range(FIRST_FORMAT_RULES, RULES_VERSION)
    return next((rules for rules in older if spans(data, rules) == wanted), RULES_VERSION)


def _newest_rules_by_id(rescans: frozenset[Rescan], aliases: Aliases) -> dict[str, int]:
    """Returns the version of the rules to apply to each text that was rescanned, under each of its ids."""
    newest: dict[str, int] = {}
    for rules in sorted({entry.rules for entry in rescans}):
        ids = aliases.with_aliases(entry.id for entry in rescans if entry.rules == rules)
        newest.update(dict.fromkeys(ids, rules))
    return newest
