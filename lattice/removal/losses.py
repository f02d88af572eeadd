"""Lists what another machine's removals would take from this one, for the user to agree to."""

from collections.abc import Iterator

from msgspec import Struct

from lattice.commit.merge import changed_conversations, changed_observations, lacks
from lattice.errors import Declined
from lattice.removal.filter import RemovalFilter
from lattice.store.contents import Contents, StoredConversation
from lattice.text.formatting import plural

_MOST_LISTED = 20


class Losses(Struct, kw_only=True):
    """What a merge takes from this store. The lists hold descriptions, and `redacted` counts texts."""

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
        """Raises `Declined` with the list of losses, unless only tool results expire."""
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
            yield from (f"{reason}: {item}" for item in items[:_MOST_LISTED])
            if len(items) > _MOST_LISTED:
                yield f"{reason}: and {len(items) - _MOST_LISTED:,} more"


def count_losses(before: Contents, after: Contents, removal_filter: RemovalFilter, redacted: int) -> Losses:
    """Returns what our head loses in a merge. A head holds all that its history does, so that suffices."""
    losses = Losses(redacted=redacted)
    for name, ours in changed_conversations(before, after):
        if ours and removal_filter.forgets_conversation(name):
            losses.forgotten_conversations.append(_describe(ours, removal_filter))
        elif ours and len(removal_filter.kept_versions(ours)) < len(ours.versions) and lacks(after, ours):
            # Where the log has since grown, an expired version is no loss.
            losses.expired_conversations.append(_describe(ours, removal_filter))
    for name, observation in changed_observations(before, after):
        if observation and not after.observations.get(name):
            description = f"tool result {observation.artifact[:10]}"
            if removal_filter.expires(observation):
                losses.expired_observations.append(description)
            else:
                losses.forgotten_observations.append(description)
    return losses


def _describe(conversation: StoredConversation, removal_filter: RemovalFilter) -> str:
    title = removal_filter.redactor.label(conversation.newest.title)
    return " ".join(["conversation", conversation.id[:10], *title.split()])
