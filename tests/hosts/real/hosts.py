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
    done = subprocess.run(
        command(program, *arguments),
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
