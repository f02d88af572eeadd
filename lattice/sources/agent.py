"""`Agent`: the one interface to everything that lattice knows of an agent."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping
    from pathlib import Path

    from lattice.sources.containers.database import Database
    from lattice.sources.containers.folder import Allowed, Folder
    from lattice.sources.containers.text import SourceText
    from lattice.sources.model import Found, Log


class Agent(Struct, frozen=True, kw_only=True):
    """Where an agent keeps its logs and how to read them. Its parser is the `Adapter` beside it."""

    places: Callable[[], Iterable[Path]] = tuple
    """Lists the folders and files that `add --all` looks in on this system, whether or not they exist."""
    project_places: Callable[[Path], Iterable[Path]] | None = None
    """Lists the logs that the agent keeps inside a project, given one of the project's folders."""

    # Sidecars: the other files that belong with a log. Every agent is asked about every path.
    sidecars: Callable[[str], list[str]] | None = None
    """Lists the files and folders that the agent would read along with the log at a path."""
    revision: Callable[[str], int] | None = None
    """Counts the changes to the log at a path that are noted in a file which many logs share."""
    read_with: Callable[[Path], str | None] | None = None
    """Names the log that a sidecar is read with. The sidecar is then never opened as a log itself."""
    metadata_files: Mapping[str, str] = {}
    """Maps the fixed name of a JSON file that describes a log to the name of the log beside it."""
    sidecar_folders: tuple[str, ...] = ()
    """The names of folders that hold only sidecars."""
    session_log: Callable[[str], str | None] | None = None
    """Returns the main log of the session, given the path of a subagent's log or of a sidecar."""

    # Readers for other containers. Each returns None, having consumed nothing, for another agent's source.
    read_file: Callable[[Path, Iterator[bytes], Allowed | None], Iterable[Found] | None] | None = None
    """Reads a file that is known by its path, such as the root of a tree of files, given its blocks."""
    read_text: Callable[[SourceText, str], Iterable[Found] | None] | None = None
    """Reads a text that is not JSON, such as Markdown, given the file's name without its extension."""
    read_database: Callable[[Database], Iterable[Found] | None] | None = None
    """Reads the conversations in a SQLite database, and nothing else: other tables may hold logins."""

    # Asked only about the agent's own logs, with the path of the log.
    complete: Callable[[Log, Path, Folder], Log] | None = None
    """Adds what the log's path and sidecars tell: its title, folder, parent or tool results."""
    project_folder: Callable[[Path], str | None] | None = None
    """Returns the folder that the agent was started in, where the log itself does not say."""
    project_slug: Callable[[Path], str | None] | None = None
    """Returns that folder's path with dashes for its punctuation, where nothing better is recorded."""

    is_resumable: bool = False
    """Whether the agent can go on from a log that is put back. Its module `resume` then has the `RULES`."""
