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
    repository.change_settings({f"remotes.{name}": addresses.storable(url)})


def remove_remote(repository: Repository, name: str) -> None:
    remote_url(repository, name)
    repository.change_settings({f"remotes.{name}": None})
    tracking.forget(repository, name)


def remote_url(repository: Repository, name: str) -> str:
    """Only a remote that the user has added: a URL in place of its name is refused."""
    remotes = repository.settings().remotes
    if name in remotes:
        return remotes[name]
    is_name = re.fullmatch(_NAME, name)
    others = f"There {'is' if len(remotes) == 1 else 'are'} {', '.join(sorted(remotes))}. " if remotes else ""
    raise NameNotFound(
        f"There is no remote named {name}." if is_name else "That is not the name of a remote.",
        f"{others}Add one with `lattice remote add {name if is_name else 'NAME'} URL`.",
    )


def _code_remotes(store: Path) -> set[tuple[str, str]]:
    """The remotes of the git checkout around the store."""
    root = checkout_root(store.parent)
    git = git_directory(root) if root else None
    if root is None or git is None:
        return set()
    found = set()
    for url in re.findall(_URL_SETTING, (read_if_present(git / "config") or b"").decode("utf-8", "replace")):
        with suppress(InvalidArgument):
            address = addresses.parse(str(root / url) if url.startswith(".") else url)
            found.add(addresses.identity(address))
    return found
