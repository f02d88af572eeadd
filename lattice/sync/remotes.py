"""Named remotes, kept in the settings as `remotes.NAME`."""

import re
from contextlib import suppress
from pathlib import Path

from lattice.errors import InvalidArgument, NameNotFound
from lattice.git.checkout import checkout_root, git_directory
from lattice.store.location import resolve_store
from lattice.store.repository import Repository
from lattice.sync import tracking
from lattice.sync.transport import addresses
from lattice.system.files import read_if_present

_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
_URL_SETTING = r'(?im)^\s*(?:push)?url\s*=\s*"?([^"\n]*?)"?\s*$'


def add_remote(repository: Repository, name: str, url: str, *, force: bool = False) -> None:
    """Saves a remote in the settings. A remote of the project's own code needs `force`."""
    if not re.fullmatch(_NAME, name):
        raise InvalidArgument(
            "That is not a valid name for a remote.",
            "Use letters, digits, - and _, as in `lattice remote add origin URL`.",
        )
    if name in repository.settings().remotes:
        raise InvalidArgument(
            f"The remote {name} exists already.", f"Run `lattice remote remove {name}` to replace it."
        )
    address = addresses.parse(url)
    if addresses.without_credentials(url) != url:
        raise InvalidArgument(
            "The URL holds a password or a token, which lattice does not store.",
            "Leave it out, and let a git credential helper supply it: see `git help credentials`.",
        )
    if isinstance(address, addresses.FolderAddress) and resolve_store(address.path) == repository.path:
        raise InvalidArgument(f"{address.path} is this very store.", "Name a bare git repository.")
    if not force and addresses.identity(address) in _code_remotes(repository.path):
        raise InvalidArgument(
            "That is where this project's code goes: whoever can read the code could read the conversations.",
            "Use a private repository, or add --force.",
        )
    tracking.forget(repository, name)
    repository.config.change({f"remotes.{name}": addresses.storable(url)})


def remove_remote(repository: Repository, name: str) -> None:
    """Removes a remote from the settings, with what this store remembers of it."""
    remote_url(repository, name)  # Raises if there is no such remote.
    repository.config.change({f"remotes.{name}": None})
    tracking.forget(repository, name)


def remote_url(repository: Repository, name: str) -> str:
    """Returns the URL of a remote that the user has added. A URL in place of the name is refused."""
    remotes = repository.settings().remotes
    if name in remotes:
        return remotes[name]
    existing = ""
    if remotes:
        verb = "is" if len(remotes) == 1 else "are"
        existing = f"There {verb} {', '.join(sorted(remotes))}. "
    if re.fullmatch(_NAME, name):
        raise NameNotFound(
            f"There is no remote named {name}.", f"{existing}Add one with `lattice remote add {name} URL`."
        )
    # It may be a URL with a password, so it is not repeated.
    raise NameNotFound(
        "That is not the name of a remote.", f"{existing}Add one with `lattice remote add NAME URL`."
    )


def _code_remotes(store: Path) -> set[tuple[str, str]]:
    """Returns the identities of the remotes of the git checkout around the store."""
    root = checkout_root(store.parent)
    git = git_directory(root) if root else None
    if root is None or git is None:
        return set()
    found = set()
    git_config = (read_if_present(git / "config") or b"").decode("utf-8", "replace")
    for url in re.findall(_URL_SETTING, git_config):
        with suppress(InvalidArgument):
            address = addresses.parse(str(root / url) if url.startswith(".") else url)
            found.add(addresses.identity(address))
    return found
