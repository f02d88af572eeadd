"""`redact`: removes secrets, or one record's text, from all history, and keeps the rest."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.manager import CacheManager
from lattice.errors import InvalidArgument, NameNotFound
from lattice.history.names import NamedArtifact, NamedRecord, resolve
from lattice.redaction import Redactor, fingerprints
from lattice.redaction.known import SHORTEST_SECRET
from lattice.removal.history_redactor import HistoryRedactor
from lattice.removal.quotations import quotation_entries
from lattice.removal.record_entries import entries_to_blank
from lattice.removal.removal import removing
from lattice.store.repository import Repository
from objects_format.grow_only_sets import Fingerprint, Removals

_MOST_PLACES = 200

_KEY_ARMOUR = rb"-----(?:BEGIN|END) [A-Z0-9 ]+-----"
_BOM = "\ufeff".encode()


class RedactedPlace(Struct, frozen=True):
    """A record or an artifact that changes, by the id that it had. An artifact has only `id`."""

    id: str
    conversation: str | None = None
    path: str | None = None
    line: int | None = None
    pointer: str | None = None


class RedactReport(Struct, frozen=True, kw_only=True):
    """What `redact` changed, or would change, in all of history.

    `records` and `artifacts` count distinct ones, and `places` lists the first 200. `labels` counts the other
    texts: titles, paths, tool arguments, snapshot messages and tag names. `missing` are the numbers of the
    given lines that were nowhere. `format_raised` says that the store becomes one that release 1.0.0 refuses.
    """

    records: int
    artifacts: int
    labels: int
    places: list[RedactedPlace]
    missing: list[int]
    format_raised: bool
    dry_run: bool


def redact(
    repository: Repository,
    cache: CacheManager,
    secret: bytes | str | None = None,
    *,
    rescan: bool = False,
    record: str | None = None,
    dry_run: bool = False,
) -> RedactReport:
    """Removes a `secret`, the text of a `record`, or with `rescan` whatever today's rules find.

    The caller holds the writer's lock. A secret that is not found is remembered too, since it may yet arrive.
    """
    if secret is None and record is None and not rescan:
        raise InvalidArgument(
            "There is nothing to redact.", "Give a secret or a record, or ask for a rescan."
        )
    with removing(repository) as removal:
        given = None if secret is None else _GivenSecrets(secret, removal.removals.secrets)
        entries = Removals(secrets=given.fingerprints if given else removal.removals.secrets)
        if record is not None:
            blanking = cache.read(lambda opened: entries_to_blank(opened, removal.contents, record))
            entries = entries.union(blanking).union(
                quotation_entries(repository, [removal.contents], blanking)
            )
        removal_filter = removal.filter_for(entries, rescan=rescan)
        changed = removal_filter.redactor
        changed.before_change = given.note_found_in if given else None
        removal.rewrite(removal_filter, entries)
        report = RedactReport(
            records=len(changed.records),
            artifacts=len(changed.artifacts),
            labels=len(changed.labels),
            missing=given.missing_lines() if given else [],
            places=_first_places(cache, changed, Redactor(secrets=entries.secrets)),
            format_raised=removal.raises_format,
            dry_run=dry_run,
        )
        removal.conclude(erasing=True, dry_run=dry_run)
    return report


def _first_places(cache: CacheManager, changed: HistoryRedactor, redactor: Redactor) -> list[RedactedPlace]:
    """Returns where the first changed records and artifacts are, in the order of their conversations."""
    ids = sorted(alias.old for alias in changed.records | changed.artifacts)
    if not ids:
        return []
    places = cache.read(lambda opened: list(islice(_places(opened, ids, redactor), _MOST_PLACES)))
    return sorted(places, key=lambda place: (place.conversation or "", place.line or 0))


def _places(cache: Cache, ids: list[str], redactor: Redactor) -> Iterator[RedactedPlace]:
    """Yields the place of each id that the cache knows. A path may hold the secret, so it is cleaned."""
    for name in ids:
        with suppress(NameNotFound):
            match resolve(cache, name):
                case NamedArtifact():
                    yield RedactedPlace(name)
                case NamedRecord(_, location, record):
                    path, line, pointer = location.cite(record)
                    path = redactor.clean_text(path) if path else path
                    pointer = redactor.clean_text(pointer) if pointer else pointer
                    yield RedactedPlace(name, location.conversation, path, line, pointer)


class _GivenSecrets:
    """The text given to `redact`, read both as one secret of several lines and as a secret on each line.

    Both readings are removed, since the lines may stand together in one place and apart in another.
    `fingerprints` are the `known` ones with those of the new secrets.
    """

    def __init__(self, given: bytes | str, known: frozenset[Fingerprint]) -> None:
        data = given.encode(errors="surrogateescape") if isinstance(given, str) else given
        data = data.removeprefix(_BOM)
        if not data.strip():
            raise InvalidArgument(
                "The secret is empty.", "Pipe it to standard input, or type it at the prompt."
            )
        rows = data.strip().splitlines()
        self._lines = {
            number: line.strip()
            for number, line in enumerate(data.splitlines(), 1)
            if line.strip() and not (len(rows) > 1 and re.fullmatch(_KEY_ARMOUR, line.strip()))
        }
        self._whole_spellings = {b"\n".join(rows), b"\r\n".join(rows), data.strip()}
        sought = self._whole_spellings | {
            line for line in self._lines.values() if len(line) >= SHORTEST_SECRET
        }
        self._not_found = sought
        self.fingerprints = known.union(
            *(fingerprints(text) for text in sought if not _is_known(text, known))
        )
        self._finders = {text: Redactor(False, fingerprints(text)) for text in sought}

    def note_found_in(self, data: bytes) -> None:
        """Records which of the secrets `data` holds."""
        self._not_found = {text for text in self._not_found if not self._finders[text].fingerprints_in(data)}

    def missing_lines(self) -> list[int]:
        """Returns the numbers of the lines that were found nowhere. Call it after the rewrite.

        Raises if the text was not found as a whole and a line is too short to remove by itself.
        """
        if self._whole_spellings - self._not_found:
            return []
        for number, line in self._lines.items():
            if len(line) < SHORTEST_SECRET and not self._is_part_of_a_key():
                raise InvalidArgument(
                    f"Line {number} has {len(line)} bytes, and could be guessed from its fingerprint.",
                    f"Give at least {SHORTEST_SECRET} bytes on each line. Nothing was removed.",
                )
        return [number for number, line in self._lines.items() if line in self._not_found]

    def _is_part_of_a_key(self) -> bool:
        """Tells whether the text is a PEM key, whose last line may be of any length."""
        return any(re.match(_KEY_ARMOUR, whole) for whole in self._whole_spellings)


def _is_known(secret: bytes, known: frozenset[Fingerprint]) -> bool:
    """Tells whether the removal list has this secret. Fingerprints are salted, so cannot be compared."""
    return Redactor(False, (each for each in known if each.length == len(secret))).fingerprints_in(secret)
