"""The check that a tool result passes before it is archived."""

from lattice.commit.erasure.erasures import Erasures
from lattice.errors import LatticeError
from lattice.store.repository import Repository


class Forgotten(LatticeError):
    """The user has erased this output or its session, and archiving it would bring that back."""


def admit(
    repository: Repository, output: bytes, session: str | None, arguments: str | None
) -> tuple[bytes, int]:
    """Returns what may be archived of an output, and the number of named secrets taken from it.

    The rules must have cleaned `output` already. Raises `Forgotten` if none of it may be archived.
    Call it under the journal's lock, so that an erasure either is seen here or finds the entry.
    """
    removals = repository.erasures()
    if not removals:
        return output, 0
    erasures = Erasures(removals)
    session = session and erasures.secrets.clean_text(session)
    if erasures.forgot_session(session) and not _is_revived(repository, session):
        raise Forgotten("It belongs to a session that `lattice forget` removed.")
    if erasures.is_among(output, erasures.artifacts | removals.blanked):
        raise Forgotten("It is an artifact that `lattice forget` or `lattice redact --record` removed.")
    return erasures.secrets.clean(erasures.without_copies(output, arguments))


def _is_revived(repository: Repository, session: str | None) -> bool:
    """Tells whether `add --force` has brought back a conversation of this forgotten session."""
    conversations = repository.contents(repository.head()).all_conversations()
    return any(conversation.node.session == session for conversation in conversations)
