"""Measures `why` and `blame` in CPU time, beside a cold search and `git blame`. See docs/blame.md.

    python -m tests.benchmarks.blame CHECKOUT LOGS FILE [--commit HEAD] [--runs 15]

CHECKOUT is only read. FILE is a path inside it, best of about 1,000 lines. It needs a POSIX system.
"""

import argparse
import compileall
import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.support import ROOT

LATTICE = Path(sys.executable).with_name("lattice")


def cpu_seconds(command, folder, environment):
    """The time of the command and of all that it started."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode > 1:
        sys.exit(f"{command} exited {done.returncode}: {done.stderr.decode()}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(options, home):
    environment = {
        "HOME": home,
        "LATTICE_DIR": f"{home}/.lattice",
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
    }
    cpu_seconds([LATTICE, "init"], home, environment)
    add = cpu_seconds([LATTICE, "add", options.logs.resolve()], home, environment)
    commands = {
        "search": [LATTICE, "search", "why is the build failing"],
        "why": [LATTICE, "why", options.commit],
        "blame": [LATTICE, "blame", options.file],
        "git_blame": ["git", "blame", options.file],
    }
    first_why = cpu_seconds(commands["why"], options.checkout, environment)
    runs = [
        {name: cpu_seconds(command, options.checkout, environment) for name, command in commands.items()}
        for _ in range(options.runs)
    ]
    return {
        "why_over_search": median(run["why"] / run["search"] for run in runs),
        "blame_less_git_over_search": median(
            (run["blame"] - run["git_blame"]) / run["search"] for run in runs
        ),
        "first_why_over_add": first_why / add,
        **{f"{name}_ms": 1000 * median(run[name] for run in runs) for name in commands},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("logs", type=Path)
    parser.add_argument("file")
    parser.add_argument("--commit", default="HEAD")
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    for package in ("lattice", "objects_format"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with TemporaryDirectory() as home:
        print(json.dumps({name: round(value, 2) for name, value in measure(options, home).items()}))


if __name__ == "__main__":
    main()
