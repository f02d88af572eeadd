"""Named remotes, kept in the settings as `remotes.NAME`."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from lattice.errors import InvalidArgument, NameNotFound
from lattice.git.checkout import checkout_root, could_be_committed, git_directory
from lattice.store.location import resolve_store
from lattice.store.repository import Repository
from lattice.sync import tracking
from lattice.sync.transport import addresses
from lattice.system.files import read_if_present

_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
_URL_SETTING = r'(?im)^\s*(?:push)?url\s*=\s*"?([^"\n]*?)"?\s*$'


class AddedRemote(Struct, frozen=True, kw_only=True):
    """Whether a new remote is reached over a network, and whether its key had to be created."""

    is_server: bool
    key_created: bool


def add_remote(
    repository: Repository, name: str, url: str, *, force: bool = False, key: Path | None = None
) -> AddedRemote:
    """Saves a remote in the settings. A remote of the project's own code needs `force`.

    With `key` the remote is encrypted, and that file is created if it is missing.
    """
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
    if not force and _is_code_remote(repository.path, url):
        raise InvalidArgument(
            "That is where this project's code goes: whoever can read the code could read the conversations.",
            "Use a private repository, or add --force.",
        )
    key_created = key is not None and _ensure_key(repository, addresses.real_path(str(key)))
    _forget(repository, name)
    repository.config.change(remote_settings(name, addresses.storable(url), key))
    return AddedRemote(is_server=isinstance(address, addresses.ServerAddress), key_created=key_created)


def remote_settings(name: str, url: str | None, key: Path | None) -> dict[str, str | None]:
    """Returns the settings that stand for a remote."""
    return {f"remotes.{name}": url, f"keys.{name}": str(addresses.real_path(str(key))) if key else None}


def _ensure_key(repository: Repository, path: Path) -> bool:
    """Checks the key in a file, or creates one there. Returns whether it is new."""
    from lattice.sync.remote.keys import Key, create_key

    hint = "Keep it elsewhere, such as in ~/.config/lattice/."
    if path.is_relative_to(repository.path):
        raise InvalidArgument("The key cannot be in the store: a copy of the store would give it away.", hint)
    if path.exists():
        Key(path)
        return False
    if could_be_committed(path):
        raise InvalidArgument(f"The key {path} would be in a checkout, where `git add` could take it.", hint)
    create_key(path)
    return True


def _forget(repository: Repository, name: str) -> None:
    tracking.forget(repository, name)
    tracking.seen_file(repository, name).unlink(missing_ok=True)


def remove_remote(repository: Repository, name: str) -> None:
    """Removes a remote from the settings, with what this store remembers of it."""
    remote_url(repository, name)  # Raises if there is no such remote.
    repository.config.change(remote_settings(name, None, None))
    _forget(repository, name)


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


def _is_code_remote(store: Path, url: str) -> bool:
    """Returns whether `url` leads to a remote of the git checkout around the store."""
    from lattice.sync.transport.git_settings import GitSettings

    root = checkout_root(store.parent)
    git = git_directory(root) if root else None
    if root is None or git is None:
        return False
    settings = GitSettings.read(root) if shutil.which("git") else GitSettings([], root)
    git_config = (read_if_present(git / "config") or b"").decode("utf-8", "replace")
    for found in map(settings.expand, re.findall(_URL_SETTING, git_config)):
        with suppress(InvalidArgument):
            address = addresses.parse(str(root / found) if found.startswith(".") else found)
            if addresses.identity(address) == addresses.identity(addresses.parse(settings.expand(url))):
                return True
    return False
