"""Measures an encrypted remote against a plain one. See docs/encryption.md.

    python tests/benchmarks/remotes.py CORPUS [--ssh] [--scratch FOLDER]

It imports the corpus, pushes it to both, clones both, and then pushes one more turn. With --ssh, git carries
the packs, through a stand-in for ssh that runs the server's side here. Time and memory then include git's on
both sides. It exits with 1 if a limit is passed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

TIME_LIMIT = 1.5
MEMORY_LIMIT = 400
LOCAL_SSH = """sh -c 'for last; do :; done; exec sh -c "$last"' ssh"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mebibytes: float
    report: dict


def lattice(home, *arguments):
    """Runs the real command in an empty home. The peak is that of its largest process."""
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    environment |= {"GIT_SSH_COMMAND": LOCAL_SSH, "GIT_SSH_VARIANT": "simple"}
    command = [sys.executable, "-P", "-m", "lattice", *map(str, arguments), "--json"]
    began = time.monotonic()
    with subprocess.Popen(command, cwd=home / "project", env=environment, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"lattice {arguments[0]} failed")
    peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return Cost(time.monotonic() - began, usage.ru_utime + usage.ru_stime, peak, json.loads(printed))


def compare(step, plain, encrypted):
    """Prints both costs, and returns whether the encrypted one is within the limits."""
    for name, cost in (("plain", plain), ("encrypted", encrypted)):
        times = f"{cost.seconds:6.1f} s {cost.cpu_seconds:6.1f} s CPU"
        print(f"{step:10} {name:9} {times} {cost.peak_mebibytes:5.0f} MiB")
    ratio = encrypted.seconds / plain.seconds
    print(f"{step:10} {'ratio':9} {ratio:6.2f}   {encrypted.cpu_seconds / plain.cpu_seconds:6.2f}")
    return ratio <= TIME_LIMIT and encrypted.peak_mebibytes <= MEMORY_LIMIT


def run(corpus, home, prefix):
    options = {"plain": [], "encrypted": ["--key", home / "memory.key"]}
    (home / "project").mkdir()
    lattice(home, "init")
    lattice(home, "add", corpus)
    for name, key in options.items():
        subprocess.run(["git", "init", "-q", "--bare", home / f"{name}.git"], check=True)
        lattice(home, "remote", "add", name, f"{prefix}{home}/{name}.git", *key)
    pushes = [lattice(home, "push", name) for name in options]
    print(f"The store has {pushes[0].report['bytes'] / 1e6:.0f} MB of objects.")
    clones = []
    for name, key in options.items():
        clones.append(lattice(home, "clone", f"{prefix}{home}/{name}.git", home / "clone", *key))
        shutil.rmtree(home / "clone")
    passed = [compare("first push", *pushes), compare("clone", *clones)]

    turn = {
        "type": "user",
        "sessionId": "s",
        "uuid": "1",
        "message": {"role": "user", "content": "One more."},
    }
    (home / "turn.jsonl").write_text(json.dumps(turn) + "\n")
    lattice(home, "add", home / "turn.jsonl")
    plain, encrypted = (lattice(home, "push", name).report["bytes"] for name in options)
    print(f"small push: {plain:,} bytes plain, {encrypted:,} encrypted, ratio {encrypted / plain:.2f}")
    return all(passed) and encrypted <= 2 * plain + 16_000


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--ssh", action="store_true")
    parser.add_argument("--scratch", type=Path)
    given = parser.parse_args()
    with TemporaryDirectory(dir=given.scratch) as folder:
        sys.exit(not run(given.corpus.resolve(), Path(folder).resolve(), "host:" if given.ssh else ""))
