"""What `verify` can find."""

from msgspec import Struct

RESTORE = (
    "To restore it, delete the store's `cache` folder and run `lattice pull`; or, if you have the log, "
    "run `lattice add --force` on it and then `lattice gc`."
)


class Problem(Struct, frozen=True):
    """`kind` is `missing`, `damaged`, `invalid`, `derived` or `source`. `object` is a git id or a path."""

    kind: str
    object: str
    hint: str
    detail: str
    conversation: str | None = None
