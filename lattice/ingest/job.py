"""The values that pass between the stages of an import. They are cheap to load, and workers can take them."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, field

from lattice.errors import StoreDamaged
from lattice.git.refs import ObjectId
from lattice.ingest.roots import Roots
from lattice.sources.model import ReadProblem, Skipped
from objects_format.content import Conversation
from objects_format.grow_only_sets import Removals

if TYPE_CHECKING:
    from lattice.cache.feed import ImportFeed


class AddOptions(Struct, frozen=True, kw_only=True):
    """The options of `Store.add`, which describes them."""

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
    feed_cache: "Callable[[], AbstractContextManager[ImportFeed | None]]" = nullcontext
    """Returns the feed through which a large import fills the cache as it goes."""


class ImportScope(Struct, frozen=True, kw_only=True):
    """What decides which conversations a store takes: its project's folders, and `ignore.projects`."""

    project_folders: list[Path] = []
    ignored_folders: list[Path] = []


class Job(Struct, frozen=True, kw_only=True):
    """The settings of one import, the same for every file and every worker.

    `objects` is the store's objects folder, and `base` the tree that the import adds to.
    """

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
    found_under: str | None = None
    """The agent in whose folder it was found."""
    size: int = 0
    stat: str | None = None
    """The sizes and times by which the stat cache knows the file again. None if they cannot be trusted."""


class Imported(Struct, kw_only=True):
    """A version that has been written to the pack. `node` is its conversation's metadata before the merge."""

    conversation: str
    node: Conversation
    version: str
    tree: ObjectId
    index: ObjectId | None
    has_events: bool
    new_events: int
    new_records_without_events: int
    unread: dict[str, int]
    """How many of those hold text, by their type."""
    redactions: int
    problems: list[ReadProblem]
    extracts: dict[ObjectId, bytes]
    """For each chunk's index object, what the cache will need of its events."""


class FileOutcome(Struct, frozen=True):
    """What came of reading a file, or one conversation in it. `reason` tells the user why it was left out."""

    kind: Literal["imported", "other file", "other project", "kept out"]
    reason: str = ""
    agent: str | None = None
    """Whose log an imported file is."""


class FileResult(Struct):
    """What reading one file gave."""

    file: SourceFile
    imported: list[Imported] = []
    problems: list[ReadProblem] = []
    skipped: Skipped | None = None
    """Set if no adapter read the file."""
    left_out: FileOutcome | None = None
    """Set if a conversation in the file is private, ignored or another project's."""
    removed: int = 0
    """How many of the file's conversations were forgotten or have expired."""


def printable_path(path: str) -> str:
    """Returns a path as valid UTF-8, which stored text must be and a file's name need not be."""
    return path.encode("utf-8", "backslashreplace").decode()


def damage_problem(error: StoreDamaged) -> ReadProblem:
    """Returns damage to one conversation as a problem of its file, so that the import can go on."""
    return ReadProblem(f"the stored copy cannot be read. {error}")
