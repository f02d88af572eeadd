"""Tells the user what follows from sharing a store between releases."""

from lattice.api import Store
from lattice.cli import output


def print_notices(store: Store) -> None:
    """Says on stderr what has changed about the store that the user has not been told."""
    notices = store.take_notices()
    if notices.format_raised:
        announce_format()
    if notices.unknown_agents:
        output.warn(
            f"This lattice does not know the agent {', '.join(notices.unknown_agents)}. Its conversations "
            "are kept and synced, and become searchable once you upgrade lattice."
        )


def announce_format(*, dry_run: bool = False) -> None:
    """Tells the user that this command took the store from format 1 to format 2, or would."""
    change = "would become" if dry_run else "is now"
    output.note(
        f"This store {change} format 2, which lattice 1.0.0 refuses. Upgrade the machines that share it.",
        "note",
    )
