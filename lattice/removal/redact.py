"""`redact`: removes secrets, or one record's text, from all history, and keeps the rest."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.manager import CacheManager
from lattice.errors import InvalidArgument, NameNotFound
from lattice.history.names import NamedArtifact, NamedRecord, resolve
from lattice.redaction import Redactor
from lattice.removal.given_secrets import GivenSecrets
from lattice.removal.history_redactor import HistoryRedactor
from lattice.removal.record_entries import blanking
from lattice.removal.removal import removing
from lattice.store.repository import Repository
from objects_format.ledgers import Removals

_MOST_PLACES = 200


class RedactedPlace(Struct, frozen=True):
    """A record or an artifact that changes, by the id that it had. An artifact has only `id`."""

    id: str
    conversation: str | None = None
    path: str | None = None
    line: int | None = None
    pointer: str | None = None


class RedactReport(Struct, frozen=True, kw_only=True):
    """How many distinct records and artifacts were changed in all of history, and the first 200 of them.

    `labels` counts the other texts: titles, paths, tool arguments, snapshot messages and tag names.
    `missing` are the numbers of the given lines that were nowhere. `format_raised` says that the store
    becomes one that release 1.0.0 refuses.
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
    """Needs the writer's lock. A secret that is not found is remembered too: it may yet arrive."""
    if secret is None and record is None and not rescan:
        raise InvalidArgument(
            "There is nothing to redact.", "Give a secret or a record, or ask for a rescan."
        )
    with removing(repository) as removal:
        given = None if secret is None else GivenSecrets(secret, removal.removals.secrets)
        entries = Removals(secrets=given.fingerprints if given else removal.removals.secrets)
        if record is not None:
            entries = entries.union(cache.read(lambda opened: blanking(opened, removal.contents, record)))
        sieve = removal.sieve(entries, rescan=rescan)
        changed = sieve.scrubber
        changed.before_change = given.look_in if given else None
        removal.rewrite(sieve, entries)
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


def _first_places(cache: CacheManager, changed: HistoryRedactor, cleaner: Redactor) -> list[RedactedPlace]:
    ids = sorted(alias.old for alias in changed.records | changed.artifacts)
    if not ids:
        return []
    places = cache.read(lambda opened: list(islice(_places(opened, ids, cleaner), _MOST_PLACES)))
    return sorted(places, key=lambda place: (place.conversation or "", place.line or 0))


def _places(cache: Cache, ids: list[str], cleaner: Redactor) -> Iterator[RedactedPlace]:
    for name in ids:
        with suppress(NameNotFound):
            match resolve(cache, name):
                case NamedArtifact():
                    yield RedactedPlace(name)
                case NamedRecord(_, location, record):
                    path, line, pointer = location.cite(record)
                    path, pointer = (text and cleaner.clean_text(text) for text in (path, pointer))
                    yield RedactedPlace(name, location.conversation, path, line, pointer)
