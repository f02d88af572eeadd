"""Takes the removal list's erasures out of stored text, and keeps account of what it changed."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from lattice.commit.erasure.blanking import BLANK
from lattice.commit.erasure.erasures import Erasures
from lattice.errors import StoreTooNew
from lattice.redaction import Redactor, spans
from lattice.removal.entries import Aliases
from objects_format.content import RULES_VERSION, Observation
from objects_format.framing import line_record
from objects_format.ids import content_id
from objects_format.ledgers import FIRST_FORMAT_RULES, Alias, Removals, Rescan, Tag, Tags


class HistoryRedactor:
    """Known secrets go from every text. The rules apply only to the texts that the list names.

    With `rescan` they apply to all, and those that they change are named for other machines.
    """

    def __init__(self, removals: Removals, *, rescan: bool = False) -> None:
        needed = max((entry.rules for entry in removals.rescans), default=0)
        if needed > RULES_VERSION:
            raise StoreTooNew(f"Secrets were removed by version {needed} of the rules, which is too new.")
        aliases = Aliases(removals.aliases)
        self.erasures = Erasures(removals)
        self.erasures.blanked = aliases.widen(removals.blanked)
        self.erased: dict[str, bytes] = {}
        """What becomes of the records that are blanked or hold a copy, by id. A `LogEraser` tells."""
        self.before_change: Callable[[bytes], None] | None = None
        self._secrets = self.erasures.secrets
        self._rescanned = {
            name: rules
            for rules in sorted({entry.rules for entry in removals.rescans})
            for name in aliases.widen(entry.id for entry in removals.rescans if entry.rules == rules)
        }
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
        return not self._is_idle

    @property
    def changes(self) -> int:
        """How many distinct texts it has changed."""
        return len(self.records) + len(self.artifacts) + len(self.labels)

    def entries(self) -> Removals:
        """What the list must gain for the work done so far."""
        aliases = self.records | self.artifacts | self.versions
        return Removals(
            aliases=frozenset(aliases),
            rescans=frozenset(self._rescans),
            erased_copies=frozenset(self._erased_copies - self.erasures.removals.blanked),
        )

    def may_change(self, data: bytes) -> bool:
        """A quick look at many records at once."""
        return self._rescan or bool(self._rescanned or self.erased) or self._secrets.fingerprints_in(data)

    def line(self, line: bytes) -> bytes:
        record = line_record(line)
        cleaned, count = self._clean(line, record)
        if count:
            self.records.add(Alias(content_id(record), content_id(line_record(cleaned))))
        return cleaned

    def record(self, record: bytes) -> bytes:
        cleaned, count = self._clean(record, record)
        if count:
            self.records.add(Alias(content_id(record), content_id(cleaned)))
        return cleaned

    def artifact(self, data: bytes, command: str | None = None) -> tuple[bytes, int]:
        """The cleaned bytes, and the number of replacements. `command` is what printed them."""
        is_blanked = self.erasures.is_among(data, self.erasures.blanked)
        erased = BLANK if is_blanked else self.erasures.without_copies(data, command)
        cleaned, count = self._clean(erased, data)
        if erased != data:
            self._erased_copies.add(content_id(data))
            count += 1
        if count:
            self.artifacts.add(Alias(content_id(data), content_id(cleaned)))
        return cleaned, count

    def framing(self, data: bytes) -> bytes:
        cleaned, count = self._clean(data, data)
        if count:
            self.labels.add(cleaned.decode(errors="replace"))
        return cleaned

    def label(self, text: str) -> str:
        return self.framing(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    def optional_label(self, text: str | None) -> str | None:
        return text and self.label(text)

    def observation(self, observation: Observation) -> Observation:
        """Its id stays, since receipts name it."""
        if observation.arguments and observation.id in self.erasures.blanked:
            observation = replace(observation, arguments=BLANK.decode())
        texts = ("agent", "session", "call", "tool", "arguments", "cwd")
        return replace(observation, **{t: self.optional_label(getattr(observation, t)) for t in texts})

    def tags(self, tags: Tags) -> Tags:
        return Tags(frozenset(map(self._tag, tags.created)), frozenset(map(self._tag, tags.deleted)))

    def _tag(self, tag: Tag) -> Tag:
        """A marker's brackets and colon may not stand in a name."""
        return replace(tag, name=re.sub(r'"?\[REDACTED:[^]]+\]"?', "REDACTED", self.label(tag.name)))

    def _clean(self, data: bytes, named: bytes) -> tuple[bytes, int]:
        """`named` is the part of `data` by whose hash the list would know it."""
        name = content_id(named) if self._rescan or self._rescanned or self.erased else ""
        rules = self._rescanned.get(name)
        if self._rescan and spans(data):
            rules = _oldest_rules_that_do(data)
            self._rescans.add(Rescan(name, rules))
        cleaned, by_rules = data, 0
        if is_erased := name in self.erased and data.startswith(named):
            self._erased_copies.add(name)
            cleaned = self.erased[name] + data[len(named) :]
        if rules:
            cleaned, by_rules = Redactor(version=rules).clean(cleaned)
        cleaned, known = self._secrets.clean(cleaned)
        if known and self.before_change:
            self.before_change(data)
        return cleaned, is_erased + by_rules + known


def _oldest_rules_that_do(data: bytes) -> int:
    """Naming newer rules than the text needs would shut out older machines for nothing."""
    wanted = spans(data)
    older = range(FIRST_FORMAT_RULES, RULES_VERSION)
    return next((rules for rules in older if spans(data, rules) == wanted), RULES_VERSION)
