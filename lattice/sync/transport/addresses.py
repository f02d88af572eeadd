"""Parses the URLs of remotes. Only paths, SSH and HTTP are understood, so no URL can name a command."""

import os
import re
import sys
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from lattice.errors import InvalidArgument
from lattice.store.location import STORE_NAME
from lattice.system.files import expanded

_FORMS = "Give a path, host:path, or an ssh://, https:// or http:// URL."
_UNPRINTABLE = r"[\x00-\x1f\x7f\ud800-\udfff]"
_SCHEME = r"([A-Za-z][A-Za-z0-9+.-]*)://"
_SCP = r"(?:(?P<user>[^/:]+)@)?(?P<host>\[[^/\]]+\]|[^/:]*):(?P<path>.*)"
# Hosts and users are kept simple because ssh may hand them to a shell,
# through a ProxyCommand in the user's config.
_HOST = r"\w[\w.-]*|[0-9A-Fa-f:.]+"
_USER = r"\w[\w.@+-]*"


class FolderAddress(Struct, frozen=True):
    """A remote that is reached through the file system."""

    path: Path


class ServerAddress(Struct, frozen=True, kw_only=True):
    """A remote on a server. `scheme` is `ssh`, `http` or `https`."""

    scheme: str
    host: str
    path: str
    port: int | None = None
    user: str | None = None
    password: str | None = None

    @property
    def authority(self) -> str:
        """The host and port, as a URL writes them."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host

    @property
    def is_store(self) -> bool:
        """Whether the path names a lattice store's own folder."""
        return PurePosixPath(self.path).name == STORE_NAME

    def __repr__(self) -> str:
        """Leaves out the user and the password, so that no traceback shows them."""
        return f"<{self.scheme} server {self.authority}>"


Address = FolderAddress | ServerAddress


def parse(url: str) -> Address:
    """Returns the address in a URL, an scp-style `host:path`, or a path."""
    if not url.strip() or re.search(_UNPRINTABLE, url):
        raise InvalidArgument("The URL is empty, or holds characters that cannot be printed.", _FORMS)
    if re.match(r"[A-Za-z0-9+.-]*::", url):
        raise InvalidArgument("lattice runs no remote helpers, such as ext::.", _FORMS)
    if scheme := re.match(_SCHEME, url):
        return _parse_url(scheme[1].lower(), url)
    scp = re.fullmatch(_SCP, url)
    if scp and (url.startswith("[") or not os.path.splitdrive(url)[0]):  # Windows takes "[:" for a drive.
        return _validated(
            ServerAddress(scheme="ssh", host=scp["host"].strip("[]"), path=scp["path"], user=scp["user"])
        )
    return FolderAddress(real_path(url))


def real_path(name: str) -> Path:
    """Returns the absolute path, with `~` and symbolic links resolved.

    `Path`'s own methods raise a bare RuntimeError for an unknown user's home, and for a loop of links.
    """
    path = Path(os.path.realpath(expanded(name)))
    if any(map(os.path.islink, (path, *path.parents))):
        raise InvalidArgument(f"{path} leads into a loop of symbolic links.", "Check the path.")
    return path


def _parse_url(scheme: str, url: str) -> Address:
    if scheme == "file":
        path = unquote(url[len("file://") :].removeprefix("localhost"), errors="surrogateescape")
        if re.search(_UNPRINTABLE, path):
            raise InvalidArgument("The URL holds characters that cannot be printed.", _FORMS)
        return FolderAddress(real_path(_windows_path(path) if sys.platform == "win32" else path))
    if scheme not in ("ssh", "git+ssh", "http", "https"):
        raise InvalidArgument(f"lattice does not speak {scheme}://.", _FORMS)
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise InvalidArgument("The URL's host or port is not valid.", _FORMS) from None
    if parts.query or parts.fragment:
        raise InvalidArgument("A remote's URL cannot have a ? or # part.", _FORMS)
    server = ServerAddress(
        scheme=scheme.removeprefix("git+"),
        host=parts.hostname or "",
        path=unquote(parts.path) if scheme.endswith("ssh") else parts.path,
        port=port,
        user=unquote(parts.username) if parts.username else None,
        password=unquote(parts.password) if parts.password else None,
    )
    return _validated(server)


def _windows_path(path: str) -> str:
    """Returns the path for what follows `file://`: `/C:/hub` is on a drive, and `server/share` on a share."""
    if re.match(r"/?[A-Za-z]:", path):
        return path.removeprefix("/")
    return path if path.startswith("/") else f"//{path}"


def _validated(server: ServerAddress) -> ServerAddress:
    """Returns `server`, unless a part of it could be taken for an option or a shell command."""
    if not re.fullmatch(_HOST, server.host):
        raise InvalidArgument("The URL's host is not a valid name.", _FORMS)
    if re.search(r"[\x00-\x1f]", f"{server.user}{server.password}{unquote(server.path)}"):
        raise InvalidArgument("The URL holds characters that cannot be printed.", _FORMS)
    if server.scheme == "ssh":
        if server.password or re.match(r"[^/@]*@", server.path):
            raise InvalidArgument("An SSH URL cannot hold a password.", "Use a key, or let ssh ask.")
        if server.user and not re.fullmatch(_USER, server.user):
            raise InvalidArgument("The URL's user is not a valid name.", _FORMS)
        if not server.path or server.path.startswith("-"):
            raise InvalidArgument("The URL's path is missing, or looks like an option.", _FORMS)
    return server


def without_credentials(url: str) -> str:
    """Returns the URL without its password, and without a user name that may be a token."""
    found = re.fullmatch(rf"{_SCHEME}(?:([^/]*)@)?(.*)", url, re.DOTALL)
    if not found or not found[2]:
        return url
    scheme, credentials, rest = found.groups()
    user, colon, _ = credentials.partition(":")
    may_be_token = scheme.lower().startswith("http") and len(user) >= 20 and "@" not in unquote(user)
    if not user or may_be_token:
        return f"{scheme}://{rest}"
    return f"{scheme}://{user}@{rest}" if colon else url


def storable(url: str) -> str:
    """Returns the URL as the settings keep it: without credentials, and valid from any folder."""
    address = parse(url)
    return str(address.path) if isinstance(address, FolderAddress) else without_credentials(url)


def identity(address: Address) -> tuple[str, str]:
    """Returns a key that is equal for the usual spellings of one repository, over SSH or HTTPS."""
    path = address.path.as_posix() if isinstance(address, FolderAddress) else address.path
    path = path.strip("/").removeprefix("~/").removesuffix(".git").rstrip("/")
    return ("", path) if isinstance(address, FolderAddress) else (address.host.lower(), path.lower())
