"""Redacts a warning before the store keeps it, since an error message may quote a secret."""

from lattice.errors import LatticeError
from lattice.redaction import Redactor
from lattice.store.repository import Repository

_WITHHELD = "Something failed while the removal list could not be read. Run `lattice repair`."


def warn(repository: Repository, message: str) -> None:
    """Records `message`, without its secrets, for `status` to show.

    It never raises, because it is called when something else has already failed.
    """
    try:
        secrets = repository.erasures().secrets
    except (OSError, LatticeError):
        # The message may hold a secret that only the removal list knows.
        repository.warnings.append_redacted(_WITHHELD)
    else:
        repository.warnings.append_redacted(Redactor(secrets=secrets).clean_text(message))
