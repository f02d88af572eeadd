"""Who owns a folder, and keeping other users out of it: by mode bits, or on Windows by an access list."""

import os
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform == "win32":
    import pywintypes
    import win32api
    import win32security as security

    def is_mine(path: Path) -> bool:
        """Also true for what administrators own, who can read it anyway, and on a disk without owners."""
        try:
            found = security.GetFileSecurity(str(path), security.OWNER_SECURITY_INFORMATION)
        except pywintypes.error:
            return True
        owner = found.GetSecurityDescriptorOwner()
        administrators, everyone = "S-1-5-32-544", "S-1-1-0"
        return owner is None or security.ConvertSidToStringSid(owner) in (_me(), administrators, everyone)

    def take_over(folder: Path) -> None:
        try:
            _apply(folder, f"O:{_me()}", security.OWNER_SECURITY_INFORMATION)
        except pywintypes.error as error:
            raise OSError(0, error.strerror, str(folder), error.winerror) from error

    def make_private(folder: Path) -> None:
        # Nothing is inherited from above (P). All access (FA) is allowed (A) to the user and to the system
        # (SY), and handed down to files and folders (OICI).
        rules = f"D:P(A;OICI;FA;;;{_me()})(A;OICI;FA;;;SY)"
        with suppress(pywintypes.error):  # A FAT disk has no access lists.
            _apply(folder, rules, security.DACL_SECURITY_INFORMATION)

    def _apply(folder: Path, descriptor: str, part: int) -> None:
        parsed = security.ConvertStringSecurityDescriptorToSecurityDescriptor(descriptor, 1)
        security.SetFileSecurity(str(folder), part, parsed)

    def _me() -> str:
        token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
        user, _ = security.GetTokenInformation(token, security.TokenUser)
        return str(security.ConvertSidToStringSid(user))

else:

    def is_mine(path: Path) -> bool:
        return path.stat().st_uid == os.geteuid()

    def take_over(folder: Path) -> None:
        for path in (folder, *folder.rglob("*")):
            os.chown(path, os.geteuid(), -1)

    def make_private(folder: Path) -> None:
        folder.chmod(0o700)
