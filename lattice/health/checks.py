"""One line of `doctor`'s report."""

from msgspec import Struct


class Check(Struct, frozen=True):
    """`fix` says what to do about a check that is not `ok`."""

    name: str
    ok: bool
    detail: str
    fix: str | None = None
