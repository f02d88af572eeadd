"""Failures that a user can act on. Each names its cause and, in `hint`, the next step."""

INTERRUPTED = 130
"""The exit status after Ctrl-C, as a shell gives it."""


class LatticeError(Exception):
    """The base of lattice's errors. `exit_code` is the status that the command line exits with."""

    exit_code = 2

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}" if self.hint else self.message


class StoreNotFound(LatticeError):
    """No store is there, or the one there is not the user's own."""


class StoreTooNew(LatticeError):
    """A store or remote was written by a later lattice."""

    def __init__(self, message: str, hint: str | None = "Please upgrade lattice.") -> None:
        super().__init__(message, hint)


class StoreBusy(LatticeError):
    """Another writer holds the lock, and the caller chose not to wait."""


class StoreDamaged(LatticeError):
    """An object is missing or is not what its name says. `object` is set if it cannot be read at all."""

    exit_code = 1

    def __init__(
        self,
        message: str,
        hint: str | None = "Run `lattice verify` to see what is affected.",
        object: bytes | None = None,
    ) -> None:
        super().__init__(message, hint)
        self.object = object


class NameNotFound(LatticeError):
    """A name matches nothing, or several things."""


class InvalidArgument(LatticeError):
    """An argument or a setting has a value that is not allowed."""


class Declined(LatticeError):
    """A push or pull was declined or failed, and both sides are as they were."""

    exit_code = 1


class RemoteUnreachable(Declined):
    """The remote's host did not answer, the connection broke, or its disk is not mounted."""


class RemoteAhead(Declined):
    """A push found changes that this store has not merged, or lost a race. Pull, then push again."""
