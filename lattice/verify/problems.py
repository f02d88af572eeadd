"""What `verify` can find."""

from msgspec import Struct


class Problem(Struct, frozen=True):
    """`kind` is `missing`, `damaged`, `invalid`, `derived` or `source`. `object` is a git id or a path."""

    kind: str
    object: str
    hint: str
    detail: str
    conversation: str | None = None
