"""Redacts a warning before the store keeps it, since an error message may quote a secret."""

from lattice.errors import LatticeError
from lattice.redaction import Redactor
from lattice.store.repository import Repository
from lattice.store.warning_log import WarningLog

_WITHHELD = "Something failed while the removal list could not be read. Run `lattice repair`."


def warn(repository: Repository, message: str, log: WarningLog | None = None) -> None:
    """Records `message`, without its secrets, for `status` to show. It goes to `log`, or to the usual one.

    It never raises, because it is called when something else has already failed.
    """
    log = log or repository.warnings
    try:
        secrets = repository.erasures().secrets
    except (OSError, LatticeError):
        # The message may hold a secret that only the removal list knows.
        log.append_redacted(_WITHHELD)
    else:
        log.append_redacted(Redactor(secrets=secrets).clean_text(message))
