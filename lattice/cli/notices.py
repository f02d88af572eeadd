"""Tells the user what follows from sharing a store between releases."""

from lattice.cli import output


def announce_format(*, dry_run: bool = False) -> None:
    """Tells the user that this command took the store from format 1 to format 2, or would."""
    change = "would become" if dry_run else "is now"
    output.note(
        f"This store {change} format 2, which lattice 1.0.0 refuses. Upgrade the machines that share it.",
        "note",
    )
