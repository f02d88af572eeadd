"""What the tests of the commands compare."""

from dataclasses import dataclass

SIZE = r"[\d.,]+ (?:[KM]i?B|B|bytes)"
"""A pattern for `hide`: sizes on disk vary with the length of the temporary folder's path."""


@dataclass
class Result:
    """Everything that a command printed, and its exit status."""

    stdout: str = ""
    stderr: str = ""
    status: int = 0
