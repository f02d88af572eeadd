"""What passes between an import and those that read its files."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, field

from lattice.errors import StoreDamaged
from lattice.git.refs import ObjectId
from lattice.ingest.roots import Roots
from lattice.sources.model import ReadProblem, Skipped
from objects_format.content import Conversation
from objects_format.ledgers import Removals

if TYPE_CHECKING:
    from lattice.cache.prepared import Prepared


class AddOptions(Struct, frozen=True, kw_only=True):
    discover: bool = False
    everywhere: bool = False
    adapter: str | None = None
    message: str | None = None
    redact: bool = True
    force: bool = False
    recheck: bool = False
    dry_run: bool = False
    automatic: bool = False
    allowed: Roots | None = None
    prepare: Callable[[], "Prepared | None"] | None = None
    """Gives a large import the place to leave what it extracts for the cache."""


class ImportScope(Struct, frozen=True, kw_only=True):
    """What decides which conversations a store takes: its project's folders, and `ignore.projects`."""

    project_folders: list[Path] = []
    ignored_folders: list[Path] = []


class Job(Struct, frozen=True, kw_only=True):
    """What holds for every file of one import."""

    objects: Path
    base: ObjectId | None
    removals: Removals
    host: str
    adapter: str | None
    redact: bool
    force: bool
    recheck: bool
    allowed: Roots | None
    scope: ImportScope = field(default_factory=ImportScope)
    embedder: str | None = None
    """Set if extracts are to be made for the cache."""


class SourceFile(Struct, frozen=True):
    """A file to import. `named` files were asked for by name, and not found in a folder."""

    path: str
    named: bool = False
    project_only: bool = False
    """Whether to take only the conversations of the store's project."""
    ignorable: bool = False
    """Whether `ignore.projects` applies, as it does unless a person chose the file or its folder."""
    size: int = 0
    stamp: str | None = None


class Imported(Struct):
    """A version that has been written, with what is new in it."""

    conversation: str
    node: Conversation
    version: str
    tree: ObjectId
    index: ObjectId | None
    events: int
    skipped: int
    redactions: int


class FileOutcome(Struct, frozen=True):
    """What came of reading a file, or one conversation in it. `reason` tells the user why it was left out."""

    kind: Literal["imported", "other file", "other project", "kept out"]
    reason: str = ""


class FileResult(Struct):
    file: SourceFile
    imported: list[Imported] = []
    problems: list[ReadProblem] = []
    unread: Skipped | None = None
    has_events: bool = False
    left_out: FileOutcome | None = None
    """Set if a conversation in the file is private, ignored or another project's."""
    removed: int = 0
    """How many of the file's conversations were forgotten or have expired."""
    extracts: list[tuple[ObjectId, bytes]] = []


def printable_path(path: str) -> str:
    """A file's name need not be valid UTF-8; stored text must be."""
    return path.encode("utf-8", "backslashreplace").decode()


def damage(error: StoreDamaged) -> ReadProblem:
    """Damage to one conversation stops no other from being imported."""
    return ReadProblem(f"the stored copy cannot be read. {error}")
