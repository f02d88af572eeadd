"""Takes the removal list's secrets out of stored text, and keeps account of what it changed."""

import re

from msgspec.structs import replace

from lattice.errors import StoreTooNew
from lattice.history.removal.entries import Aliases
from lattice.redaction import Cleaner, spans
from objects_format.content import RULES_VERSION, Observation
from objects_format.framing import line_record
from objects_format.ids import content_id
from objects_format.ledgers import Alias, Removals, Rescan, Tag, Tags


class Scrubber:
    """Known secrets go from every text. The rules apply only to the texts that the list names.

    With `rescan` they apply to all, and those that they change are named for other machines.
    """

    def __init__(self, removals: Removals, *, rescan: bool = False) -> None:
        needed = max((entry.rules for entry in removals.rescans), default=0)
        if needed > RULES_VERSION:
            raise StoreTooNew(f"Secrets were removed by version {needed} of the rules, which is too new.")
        self._secrets = Cleaner(False, removals.secrets)
        self._rules_and_secrets = Cleaner(True, removals.secrets)
        self._rescanned = Aliases(removals.aliases).widen(entry.id for entry in removals.rescans)
        self._rescan = rescan
        self._is_idle = not (removals.secrets or removals.rescans or rescan)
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
        return Removals(aliases=frozenset(aliases), rescans=frozenset(self._rescans))

    def may_change(self, data: bytes) -> bool:
        """A quick look at many records at once."""
        return self._rescan or bool(self._rescanned) or self._secrets.fingerprints_in(data)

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

    def artifact(self, data: bytes) -> tuple[bytes, int]:
        """The cleaned bytes, and the number of replacements."""
        cleaned, count = self._clean(data, data)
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
        texts = ("agent", "session", "call", "tool", "arguments")
        return replace(observation, **{t: self.optional_label(getattr(observation, t)) for t in texts})

    def tags(self, tags: Tags) -> Tags:
        return Tags(frozenset(map(self._tag, tags.created)), frozenset(map(self._tag, tags.deleted)))

    def _tag(self, tag: Tag) -> Tag:
        """A marker's brackets and colon may not stand in a name."""
        return replace(tag, name=re.sub(r'"?\[REDACTED:[^]]+\]"?', "REDACTED", self.label(tag.name)))

    def _clean(self, data: bytes, named: bytes) -> tuple[bytes, int]:
        """`named` is the part of `data` by whose hash the list would know it."""
        if self._rescan and spans(data):
            self._rescans.add(Rescan(content_id(named), RULES_VERSION))
            return self._rules_and_secrets.clean(data)
        is_listed = self._rescanned and content_id(named) in self._rescanned
        return (self._rules_and_secrets if is_listed else self._secrets).clean(data)
