"""The `config` file that makes plain git take a store for a bare repository."""

from pathlib import Path

BARE_CONFIG = b"[core]\n\trepositoryformatversion = 0\n\tbare = true\n\tlogallrefupdates = false\n"


def is_bare_config(path: Path) -> bool:
    """Returns whether the file is a valid config of a bare repository, whatever else the user has added."""
    from dulwich.config import ConfigFile

    try:
        config = ConfigFile.from_path(path)
        core = {name.lower(): value for name, value in config.items((b"core",))}
    except (OSError, ValueError, KeyError):
        return False
    return (
        core.get(b"repositoryformatversion") == b"0"
        and core.get(b"bare") == b"true"
        and core.get(b"logallrefupdates", b"false") in (b"false", b"true", b"always")
    )
