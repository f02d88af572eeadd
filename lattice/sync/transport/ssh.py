"""Remotes over SSH, through the user's own ssh, and so with its config, keys and agent."""

import os
import shlex
import subprocess
from collections.abc import Callable
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, TypeVar

from dulwich.client import GitClient, SSHGitClient, SSHVendor, SubprocessWrapper
from dulwich.config import StackedConfig

from lattice.errors import Declined, LatticeError
from lattice.sync.transport.addresses import ServerAddress
from lattice.sync.transport.wire import WireTransport, cause

T = TypeVar("T")

_PARTING_SECONDS = 5


class SshTransport(WireTransport):
    def _talk(self, conversation: Callable[[GitClient], T]) -> T:
        with TemporaryFile() as complaints:
            ssh = _Ssh(self._server, complaints)
            try:
                return conversation(SSHGitClient(self._server.host, vendor=ssh))
            except LatticeError:
                raise
            except Exception as error:  # dulwich reports a broken conversation in many ways.
                raise Declined(
                    f"Talking to {self._server.authority} over SSH failed: {cause(error)}.{ssh.last_words()}",
                    "Check that ssh can log in there and that the repository exists, then try again.",
                ) from error
            finally:
                ssh.stop()


class _Ssh(SSHVendor):
    """Unlike dulwich's, it honours git's settings, and keeps what ssh said after the pipes have closed."""

    def __init__(self, server: ServerAddress, complaints: IO[bytes]) -> None:
        self._server = server
        self._complaints = complaints
        self._process: subprocess.Popen[bytes] | None = None

    def run_command(self, host: str, command: bytes, *_: object, **__: object) -> SubprocessWrapper:
        server = self._server
        port = ["-p", str(server.port)] if server.port else []
        login = f"{server.user}@{host}" if server.user else host
        arguments = [*_ssh_command(), *port, login, os.fsdecode(command)]
        try:
            self._process = subprocess.Popen(
                arguments, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._complaints
            )
        except OSError as error:
            raise Declined(
                f"{arguments[0]} could not be run: {error.strerror}.",
                "Install OpenSSH, or set GIT_SSH_COMMAND.",
            ) from error
        return SubprocessWrapper(self._process)

    def last_words(self) -> str:
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_PARTING_SECONDS)
        self._complaints.seek(0)
        lines = self._complaints.read().decode("utf-8", "replace").splitlines()
        return "".join(f"\n  {line}" for line in lines[-10:] if line.strip())

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()


def _ssh_command() -> list[str]:
    """As git chooses it, from the user's environment and global config. Never from a store."""
    command = os.environ.get("GIT_SSH_COMMAND")
    if not command:
        with suppress(KeyError):
            command = os.fsdecode(StackedConfig.default().get((b"core",), b"sshCommand"))
    if not command:
        return [os.environ.get("GIT_SSH") or "ssh"]
    return shlex.split(command, posix=False) if os.name == "nt" else ["sh", "-c", f'{command} "$@"', "ssh"]
