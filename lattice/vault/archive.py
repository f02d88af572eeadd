"""Redacts a tool result and makes it durable in the pending journal."""

from pathlib import Path

from msgspec import Struct

from lattice.commit.erasure.erasures import Erasures
from lattice.commit.erasure.outputs import Forgotten, admit
from lattice.redaction import ID_RULES_VERSION, Redactor
from lattice.store import private
from lattice.store.config import Settings
from lattice.store.repository import Repository
from lattice.system import clock
from lattice.vault.calls import ToolCall
from objects_format.content import Observation
from objects_format.ids import content_id, observation_id

FIELD_BYTES = 2048
"""The most that is kept of a call's arguments, or of any other text about it."""

LOCK_SECONDS = 5.0


class ArchivedResult(Struct, frozen=True):
    """What the journal holds for one result."""

    observation: Observation
    data: bytes


class UnarchivedResult(Struct, frozen=True):
    """A result on its way to the journal. `data` is `original` less the secrets that the rules found."""

    original: bytes
    data: bytes
    origin: ToolCall
    redactions: int

    def entry(self, repository: Repository) -> ArchivedResult:
        """Returns this result as the removal list lets it be stored, or raises `Forgotten`."""
        erasures, origin = repository.erasures(), self.origin
        data, count = admit(repository, self.data, origin.session, origin.arguments)
        if self.redactions and erasures.forgotten_artifacts:
            # It may have been forgotten under the id that the first release's rules gave it.
            admit(repository, Redactor(version=ID_RULES_VERSION).clean(self.original)[0], None, None)
        if erasures.secrets:
            origin = origin.edited(Redactor(False, erasures.secrets).clean_text)
        observation = observe(origin, content_id(data), size=len(data), redactions=self.redactions + count)
        return ArchivedResult(observation, data)


def is_kept_out(repository: Repository, settings: Settings, origin: ToolCall) -> bool:
    """Returns whether the call belongs to a private or forgotten session, or to an ignored project."""
    if private.stays_private(repository.path, origin.session):
        return True
    if origin.cwd and private.is_ignored(repository.path, settings.ignore.projects, Path(origin.cwd)):
        return True
    if Erasures(repository.erasures()).forgot_session(origin.session):
        try:
            admit(repository, b"", origin.session, None)  # It knows whether the session was added again.
        except Forgotten:
            return True
    return False


def redact_result(data: bytes, origin: ToolCall) -> UnarchivedResult:
    """Applies the redaction rules to a result and its call.

    This is the slow part, so it happens before any lock is taken.
    """
    redactor = Redactor()
    redacted, count = redactor.clean(data)
    return UnarchivedResult(data, redacted, origin.edited(redactor.clean_text), count)


def archive(repository: Repository, result: UnarchivedResult) -> ArchivedResult:
    """Adds a result to the journal.

    Returns once it is durable, and any earlier copy of it has been checked.
    """
    with repository.pending.locked(LOCK_SECONDS):
        # Read under the lock, so that an erasure either is seen here or finds this entry.
        entry = result.entry(repository)
        repository.pending.add(entry.observation, entry.data)
    return entry


def observe(redacted: ToolCall, artifact: str, *, size: int, redactions: int) -> Observation:
    """Returns the observation that this call, already redacted, saw `artifact` just now."""
    # Cut only now: half of a secret would no longer be recognised.
    origin = redacted.edited(_bounded)
    time = clock.now()
    return Observation(
        id=observation_id(artifact, origin.session, origin.call, time),
        artifact=artifact,
        size=size,
        time=time,
        host=_bounded(clock.hostname()),
        agent=origin.agent,
        session=origin.session,
        call=origin.call,
        tool=origin.tool,
        arguments=origin.arguments,
        error=bool(origin.error),
        redactions=redactions,
        cwd=origin.cwd,
    )


def _bounded(text: str) -> str:
    """Returns valid text of at most `FIELD_BYTES` bytes."""
    data = text.encode("utf-8", "replace")
    if len(data) <= FIELD_BYTES:
        return data.decode()
    return data[: FIELD_BYTES - len("…".encode())].decode("utf-8", "ignore") + "…"
