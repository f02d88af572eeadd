import os
import sys

import pytest

from lattice import Store
from lattice.system import clock

AGENT_VARIABLES = (
    "AIDER_", "AMP_", "APPDATA", "CLAUDE_", "CLINE_", "CODEX_", "CONTINUE_", "COPILOT_", "CRUSH_",
    "FACTORY_", "FLATPAK_", "GEMINI_", "GIT_", "GOOSE_", "KILO_", "KIMI_", "KIRO_", "LATTICE_",
    "LOCALAPPDATA", "NO_COLOR", "OPENCODE_", "OPENHANDS_", "PI_", "QWEN_", "VIBE_", "VSCODE_", "XDG_",
)  # fmt: skip


def pytest_runtest_setup(item):
    """Skips a test that is marked as needing another system."""
    for name, is_met in (("posix", sys.platform != "win32"), ("linux", sys.platform == "linux")):
        if not is_met and (mark := item.get_closest_marker(name)):
            pytest.skip(f"needs {mark.args[0]}")
    if sys.platform != "win32" and item.get_closest_marker("windows"):
        pytest.skip("needs Windows")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test runs in an empty home, where no agent's variable leads to real logs."""
    path = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(AGENT_VARIABLES)]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(path))
    monkeypatch.delenv("COLUMNS", raising=False)  # Parallel workers inherit it from readline.
    monkeypatch.setenv("LATTICE_HOST", "laptop")
    monkeypatch.setenv("TZ", "UTC")
    clock.reread_zone()
    if sys.platform == "darwin":  # An unknown call leaves syncing to `os.fsync`, which tests watch and break.
        monkeypatch.setattr("fcntl.F_FULLFSYNC", -1)
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def store(home, monkeypatch):
    """A new store in a project folder, which is also the working directory."""
    with Store.init(home / "project") as created:
        monkeypatch.chdir(created.path.parent)
        yield created
