"""Cleaning a tool result and making it durable in the pending journal."""

from msgspec import Struct

from lattice import clock
from lattice.errors import LatticeError
from lattice.redaction import Cleaner
from lattice.store.repository import Repository
from lattice.vault.calls import ToolCall
from objects_format.content import Observation
from objects_format.ids import content_id, observation_id
from objects_format.ledgers import Removals

FIELD_BYTES = 2048
"""The most that is kept of a call's arguments, or of any other text about it."""

LOCK_SECONDS = 5.0


class Forgotten(LatticeError):
    """The user has erased this very output, and archiving it would bring it back."""


class Entry(Struct, frozen=True):
    """What the journal holds for one result."""

    observation: Observation
    data: bytes


class Draft(Struct, frozen=True):
    """A result on its way to the journal, with the number of secrets taken from `data` so far."""

    data: bytes
    origin: ToolCall
    redactions: int = 0

    def cleaned(self, cleaner: Cleaner) -> "Draft":
        data, count = cleaner.clean(self.data)
        return Draft(data, self.origin.edited(cleaner.clean_text), self.redactions + count)

    def entry(self, erasures: Removals) -> Entry:
        """This result as the removal list lets it be stored."""
        draft = self.cleaned(Cleaner(False, erasures.secrets)) if erasures.secrets else self
        observation = _observe(draft)
        # It may have been forgotten before a secret in it was named, and so under its earlier id.
        earlier = observation.artifact if draft.data is self.data else content_id(self.data)
        if forgotten := {earlier, observation.artifact} & erasures.forgotten_artifacts:
            raise Forgotten(f"It is the artifact {min(forgotten)[:10]}, which `lattice forget` removed.")
        return Entry(observation, draft.data)


def draft(data: bytes, origin: ToolCall) -> Draft:
    """Applies the rules. That is the slow part, so it happens before any lock is taken."""
    return Draft(data, origin).cleaned(Cleaner())


def archive(repository: Repository, result: Draft) -> Entry:
    """Returns once the result is durable."""
    with repository.pending.locked(LOCK_SECONDS):
        # Read under the lock, so that an erasure either is seen here or finds this entry.
        entry = result.entry(repository.erasures())
        repository.pending.add(entry.observation, entry.data)
    return entry


def _observe(result: Draft) -> Observation:
    # Cut only now: half of a secret would no longer be recognised.
    origin, artifact, time = result.origin.edited(_bounded), content_id(result.data), clock.now()
    return Observation(
        id=observation_id(artifact, origin.session, origin.call, time),
        artifact=artifact,
        size=len(result.data),
        time=time,
        host=_bounded(clock.host()),
        agent=origin.agent,
        session=origin.session,
        call=origin.call,
        tool=origin.tool,
        arguments=origin.arguments,
        error=bool(origin.error),
        redactions=result.redactions,
    )


def _bounded(text: str) -> str:
    data = text.encode("utf-8", "replace")
    if len(data) <= FIELD_BYTES:
        return data.decode()
    return data[: FIELD_BYTES - len("…".encode())].decode("utf-8", "ignore") + "…"
