"""What `verify` can find."""

from msgspec import Struct


class Problem(Struct, frozen=True):
    """One thing that is wrong, with a `hint` on how to mend it.

    `kind` is `missing`, `damaged`, `invalid`, `derived` or `source`. `object` is a git id or a path.
    """

    kind: str
    object: str
    hint: str
    detail: str
    conversation: str | None = None
