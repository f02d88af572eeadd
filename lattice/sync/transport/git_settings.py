"""The part of the user's git config that says how to reach a host.

Git reads the config as it would for the project's code, conditional includes and the checkout's own file
included. Only the network settings are handed on to a transfer, so no hook, alias or fetch rule applies.
"""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple, Self

from lattice.errors import Declined
from lattice.git.checkout import checkout_root
from lattice.git.config import BARE_CONFIG
from lattice.system.programs import start

_NETWORK_SETTINGS = ("http.", "credential.", "url.", "ssh.", "protocol.", "core.sshcommand", "core.askpass")

_TRANSFER_SETTINGS = {
    "core.hooksPath": "/dev/null",
    "protocol.file.allow": "never",  # Over a path, git would run the hooks of the repository there.
    "gc.auto": "0",
    "maintenance.auto": "false",
    "fetch.unpackLimit": "1",
    "pack.window": "0",  # Objects go as they are stored, without a search for deltas.
    "pack.useSparse": "false",  # Or git compares trees path by path, and sends a grown log whole.
    "core.packedGitWindowSize": "8m",  # These three bound git's memory.
    "core.packedGitLimit": "64m",
    "core.bigFileThreshold": "1m",
}

# A git hook that runs lattice has these set, and they would lead git to the repository of the code.
_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)  # fmt: skip


class GitSettings(NamedTuple):
    """Network settings in the order in which git read them. Relative paths in them start at `folder`."""

    values: list[tuple[str, str]]
    folder: Path

    @classmethod
    def for_project(cls, project: Path, scratch: Path) -> Self:
        """Reads the settings that apply in `project`. `scratch` is a temporary folder below it."""
        if root := checkout_root(project):
            return cls.read(root)
        # `includeIf "gitdir:..."` applies only to a repository, so one has to stand in for the checkout.
        return cls.read(project, GIT_DIR=str(create_repository(scratch / "settings")))

    @classmethod
    def read(cls, folder: Path, **variables: str) -> Self:
        git = start(
            ["git", "config", "--list", "-z"],
            cwd=folder,
            env=_environment() | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        listed, complaint = git.communicate()
        if git.returncode:
            reason = complaint.decode("utf-8", "replace").strip()
            raise Declined(f"git could not read its settings: {reason}", "See `git config --list`.")
        rows = (row.partition("\n") for row in os.fsdecode(listed).split("\0"))
        values = [(key, value if has_value else "true") for key, has_value, value in rows]
        return cls([(key, value) for key, value in values if key.startswith(_NETWORK_SETTINGS)], folder)

    def expand(self, url: str) -> str:
        """Returns the URL with the longest `url.BASE.insteadOf` that fits it applied."""
        rules = [
            (prefix, key.removeprefix("url.").removesuffix(".insteadof"))
            for key, prefix in self.values
            if key.endswith(".insteadof") and url.startswith(prefix)
        ]
        prefix, base = max(rules, key=lambda rule: len(rule[0]), default=("", ""))
        return base + url.removeprefix(prefix)

    def environment(self, repository: Path) -> dict[str, str]:
        """Returns the environment for a git that works in `repository` with these settings and no others.

        They may hold tokens, so they go neither into a file nor onto the command line.
        """
        settings = [*self.values, *_TRANSFER_SETTINGS.items()]
        return _environment() | {
            "GIT_DIR": str(repository),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": str(repository / "no-global-config"),
            "GIT_CONFIG_COUNT": "0",
            "GIT_CONFIG_PARAMETERS": " ".join(_as_parameter(*setting) for setting in settings),
            "LANGUAGE": "en",  # lattice reads git's messages.
        }


def _as_parameter(key: str, value: str) -> str:
    """Returns a setting as `git -c` hands it on. Only git 2.31 and later reads a key that has an `=`."""
    words = [key, value] if "=" in key else [f"{key}={value}"]
    return "=".join("'" + word.replace("'", r"'\''") + "'" for word in words)


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


def create_repository(path: Path) -> Path:
    """Makes an empty bare repository. `git init` would copy hooks from the user's template."""
    (path / "objects/pack").mkdir(parents=True)
    (path / "objects/info").mkdir()
    (path / "refs").mkdir()
    (path / "HEAD").write_bytes(b"ref: refs/heads/main\n")
    (path / "config").write_bytes(BARE_CONFIG)
    return path
