"""What `verify` can find."""

from msgspec import Struct

RESTORE = "Delete the store's `cache` folder and run `lattice pull` to restore it from a remote that has it."


class Problem(Struct, frozen=True):
    """`kind` is `missing`, `damaged`, `invalid`, `derived` or `source`. `object` is a git id or a path."""

    kind: str
    object: str
    hint: str
    detail: str
    conversation: str | None = None
