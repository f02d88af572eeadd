import os
import socket
import subprocess
from pathlib import Path

import pytest

from tests.hosts.real.model import Model


@pytest.fixture(autouse=True)
def project(home, monkeypatch):
    """A git checkout with no store yet. The space is there to test quoting."""
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if "REAL_HOSTS" not in os.environ or routes:
        pytest.fail(f"Use tests/hosts/real/run, which leaves only loopback, not {socket.if_nameindex()}.")
    path = home / "my project"
    subprocess.run(["git", "init", "--quiet", path], check=True)
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def model():
    with Model() as server:
        yield server
        server.shutdown()
