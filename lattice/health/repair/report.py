"""What `repair` returns."""

from msgspec import Struct


class RepairReport(Struct, kw_only=True):
    """A sentence for each thing that was mended, and for each that is gone for good.

    `notes` tell of remotes that could not be used, and of where damaged files were put.
    """

    mended: list[str] = []
    lost: list[str] = []
    notes: list[str] = []
    dry_run: bool = False
