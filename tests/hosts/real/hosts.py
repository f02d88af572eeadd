"""Starts the real hosts, each in a test's own home, with a dummy key and nothing else in its environment."""

import json
import os
import platform
import subprocess
from pathlib import Path

from lattice import Store
from tests.support import lattice, long_output, write

FACT = "the kestrel gateway listens on port 48213"


def run(program, *arguments, **environment):
    return run_command(command(program, *arguments), **environment)


def run_command(words, **environment):
    done = subprocess.run(
        words,
        env=bare_environment() | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def command(program, *arguments):
    """Claude Code's launcher is made by an install script, which does not run."""
    processor = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
    path = f"@anthropic-ai/claude-code-linux-{processor}/claude" if program == "claude" else f".bin/{program}"
    return [Path(os.environ["REAL_HOSTS"], path), *arguments]


def connect(program, model, window=200_000):
    """Points a program at the model: writes the settings that it needs, and returns its variables."""
    home = Path.home()
    if program == "claude":
        return {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "MCP_CONNECT_TIMEOUT_MS": "60000",  # A busy machine is slow to start the server.
        }
    if program == "codex":
        if not (home / ".codex/config.toml").exists():
            write(
                home / ".codex/config.toml",
                f'# Mine.\nmodel_provider = "scripted"\n\n[model_providers.scripted]\nname = "scripted"\n'
                f'base_url = "{model.url}/v1"\nenv_key = "DUMMY_KEY"\nwire_api = "responses"\n\n'
                f'[projects."{Path.cwd()}"]\ntrust_level = "trusted"\n',
            )
        return {"DUMMY_KEY": "dummy"}
    if program == "pi":
        provider = {"baseUrl": f"{model.url}/v1", "apiKey": "dummy", "api": "openai-completions"}
        provider["models"] = [{"id": "scripted", "contextWindow": window}]
        write(home / ".pi/agent/models.json", json.dumps({"providers": {"mock": provider}}))
        return {"PI_OFFLINE": "1"}
    quiet = {"privacy": {"usageStatisticsEnabled": False}, "memory": {"enableManagedAutoMemory": False}}
    if program == "gemini":
        settings = quiet | {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        write(home / ".gemini/settings.json", json.dumps(settings))
        return {
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
    write(home / ".qwen/settings.json", json.dumps(quiet))
    return {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": "scripted"}


def bare_environment():
    (Path.home() / "tmp").mkdir(exist_ok=True)
    return {"PATH": os.environ["PATH"], "HOME": str(Path.home()), "TMPDIR": str(Path.home() / "tmp")}


def build_output(lines=4000):
    """Writes `build.txt`, so long that every host cuts it, with `FACT` in the middle.

    `build.sh` prints it, for tests that want a receipt: a file shown by `cat` may be spared.
    """
    write(Path("build.sh"), "cat build.txt\n")
    return write(Path("build.txt"), long_output("build", middle=FACT, lines=lines)).read_text()


def first_json(text):
    return json.JSONDecoder().raw_decode(text, text.index("{"))[0]


def search(query, *flags):
    return json.loads(lattice("search", "--json", *flags, query).stdout)["results"]


def assert_healthy():
    with Store() as store:
        assert store.status().warnings == [] and store.status().leases == 0
        assert [check for check in store.doctor().checks if not check.ok] == []
