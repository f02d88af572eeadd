"""`redact`: removes a secret from all history, and keeps the conversations that held it."""

from msgspec import Struct

from lattice.errors import InvalidArgument
from lattice.history.removal.removal import removing
from lattice.redaction import Cleaner, fingerprints
from lattice.store.repository import Repository
from objects_format.ledgers import Fingerprint, Removals


class RedactReport(Struct, frozen=True, kw_only=True):
    """How many distinct records and artifacts were changed, in all of history.

    `labels` counts the other texts: titles, paths, tool arguments, snapshot messages and tag names.
    """

    records: int
    artifacts: int
    labels: int
    dry_run: bool


def redact(
    repository: Repository, secret: bytes | str | None = None, *, rescan: bool = False, dry_run: bool = False
) -> RedactReport:
    """Needs the writer's lock. A secret that is not found is remembered too: it may yet arrive."""
    if secret is None and not rescan:
        raise InvalidArgument("There is nothing to redact.", "Give a secret, or ask for a rescan.")
    with removing(repository) as removal:
        known = removal.removals.secrets
        entries = Removals(secrets=known if secret is None else _with_secret(known, secret))
        sieve = removal.sieve(entries, rescan=rescan)
        removal.rewrite(sieve, entries)
        removal.conclude(erasing=True, dry_run=dry_run)
    changed = sieve.scrubber
    return RedactReport(
        records=len(changed.records),
        artifacts=len(changed.artifacts),
        labels=len(changed.labels),
        dry_run=dry_run,
    )


def _with_secret(known: frozenset[Fingerprint], secret: bytes | str) -> frozenset[Fingerprint]:
    """Salts are random, so only the secret itself can tell whether it is listed already."""
    data = secret.encode(errors="surrogateescape") if isinstance(secret, str) else secret
    if not data.strip():
        raise InvalidArgument("The secret is empty.", "Pipe it to standard input, or type it at the prompt.")
    same_length = Cleaner(False, (fingerprint for fingerprint in known if fingerprint.length == len(data)))
    return known if same_length.fingerprints_in(data) else known | fingerprints(data)
