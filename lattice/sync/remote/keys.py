"""The key of an encrypted remote: an age identity, in a file outside the store."""

import re
from pathlib import Path

import pyrage
from blake3 import blake3

from lattice.errors import InvalidArgument, StoreDamaged
from lattice.system.files import ensure_directory, sync_directory, sync_file

_IDENTITY = r"(?im)^[ \t]*(AGE-SECRET-KEY-1\w+)"
_MAC_CONTEXT = "lattice encrypted remote 1 MAC"
_MAX_FILE_BYTES = 1 << 16


class Key:
    """Encrypts, decrypts and authenticates. Raises `InvalidArgument` unless the file holds one identity."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._identity = _read_identity(path)
        self._mac_key = blake3(str(self._identity).encode(), derive_key_context=_MAC_CONTEXT).digest()

    def encrypt(self, data: bytes) -> bytes:
        encrypted: bytes = pyrage.encrypt(data, [self._identity.to_public()])
        return encrypted

    def decrypt(self, data: bytes) -> bytes:
        """Raises `InvalidArgument` if the data is for another key, and `StoreDamaged` if it was altered."""
        try:
            plain: bytes = pyrage.decrypt(data, [self._identity])
        except (pyrage.DecryptError, OSError) as error:
            if "No matching keys" in str(error):
                raise InvalidArgument(
                    f"The key {self.path} does not open this remote.",
                    "Copy the key from a machine that pushes there.",
                ) from error
            raise StoreDamaged("Something that it holds was cut short or altered.") from error
        return plain

    def mac(self, data: bytes) -> str:
        """Returns a digest that takes the identity to compute. Encrypting takes only the public key."""
        return blake3(data, key=self._mac_key).hexdigest()


def create_key(path: Path) -> None:
    """Writes a new identity as `age-keygen` would, for its owner alone. It never replaces a file."""
    identity = pyrage.x25519.Identity.generate()
    ensure_directory(path.parent)
    path.touch(0o600, exist_ok=False)
    with path.open("wb") as file:
        file.write(f"# public key: {identity.to_public()}\n{identity}\n".encode())
        sync_file(file)
    sync_directory(path.parent)


def _read_identity(path: Path) -> "pyrage.x25519.Identity":
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES)
    except OSError as error:
        raise InvalidArgument(
            f"The key {path} cannot be read: {error.strerror}.",
            "Copy it from a machine that has it. If it has moved, set keys.REMOTE with `lattice config`.",
        ) from error
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))  # As PowerShell's `>` saves it.
    text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    found = {identity.upper() for identity in re.findall(_IDENTITY, text)}
    hint = "A key file has one line that begins AGE-SECRET-KEY-1, with no passphrase, as from `age-keygen`."
    if len(found) != 1:
        raise InvalidArgument(f"The key {path} holds {'several' if found else 'no'} age identities.", hint)
    try:
        return pyrage.x25519.Identity.from_str(found.pop())
    except pyrage.IdentityError:
        raise InvalidArgument(f"The key {path} is mistyped or cut short.", hint) from None
