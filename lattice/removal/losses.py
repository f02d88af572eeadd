"""What another machine's removals take from this one, for the user to agree to."""

from collections.abc import Iterator

from msgspec import Struct

from lattice.commit.merge import changed_conversations, changed_observations, lacks
from lattice.errors import Declined
from lattice.removal.filter import RemovalFilter
from lattice.store.contents import Contents, StoredConversation
from lattice.text.formatting import plural
from objects_format.ledgers import Removals

_LISTED = 20


class Losses(Struct, kw_only=True):
    """The lists hold descriptions, and `redacted` counts texts."""

    redacted: int = 0
    forgotten_conversations: list[str] = []
    forgotten_observations: list[str] = []
    expired_conversations: list[str] = []
    expired_observations: list[str] = []

    @property
    def erased(self) -> int:
        return self.redacted + len(self.forgotten_conversations) + len(self.forgotten_observations)

    @property
    def expired(self) -> int:
        return len(self.expired_conversations) + len(self.expired_observations)

    def require_consent(self) -> None:
        """Tool results expire without asking; nothing else goes that way."""
        if self.erased or self.expired_conversations:
            listing = "".join(f"\n  {line}" for line in self._lines())
            raise Declined(
                f"The remote has removed things that this store still holds:{listing}",
                "Run `lattice pull --prune` to remove them here too. Until then nothing has changed.",
            )

    def _lines(self) -> Iterator[str]:
        if self.redacted:
            yield f"redacted: secrets or copies of erased text in {plural(self.redacted, 'place')}"
        for reason, items in (
            ("forgotten", self.forgotten_conversations),
            ("forgotten", self.forgotten_observations),
            ("expired", self.expired_conversations),
        ):
            yield from (f"{reason}: {item}" for item in items[:_LISTED])
            if len(items) > _LISTED:
                yield f"{reason}: and {len(items) - _LISTED:,} more"


def count_losses(
    before: Contents, after: Contents, sieve: RemovalFilter, removals: Removals, redacted: int
) -> Losses:
    """Compares heads only, since a head holds all that its history does."""
    losses = Losses(redacted=redacted)
    for name, ours in changed_conversations(before, after):
        if ours and name in removals.forgotten_conversations:
            losses.forgotten_conversations.append(_describe(ours, sieve))
        elif ours and len(sieve.kept_versions(ours)) < len(ours.versions) and lacks(after, ours):
            # Where the log has since grown, an expired version is no loss.
            losses.expired_conversations.append(_describe(ours, sieve))
    for name, observation in changed_observations(before, after):
        if observation and not after.observations.get(name):
            description = f"tool result {observation.artifact[:10]}"
            if sieve.expires(observation):
                losses.expired_observations.append(description)
            else:
                losses.forgotten_observations.append(description)
    return losses


def _describe(conversation: StoredConversation, sieve: RemovalFilter) -> str:
    title = sieve.scrubber.label(conversation.newest.title)
    return " ".join(["conversation", conversation.id[:10], *title.split()])
