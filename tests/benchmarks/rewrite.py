"""Measures rewriting a long history against the first import of its corpus. See docs/retention.md.

    python tests/benchmarks/rewrite.py CORPUS [--snapshots 2000]

The history is the corpus in one snapshot, and then what hooks would make: each snapshot adds a turn
to one of a few logs, and a tool result. Every removal that is timed changes all of the snapshots.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from lattice import Store
from lattice.ingest.add import add
from lattice.ingest.job import AddOptions
from lattice.store.repository import Repository

LIMIT = 5
LIVE_LOGS = 20
SECRET = "the door code is " + "4417-otter"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mebibytes: float


def measure(store, *arguments, stdin=""):
    """Runs the real command, which also builds the search cache anew."""
    command = [sys.executable, "-P", "-m", "lattice", "--store", store, *arguments]
    began = time.monotonic()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(stdin.encode())
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"lattice {arguments[0]} failed")
    return Cost(time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def prose(chance, words):
    return " ".join("".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 6))) for _ in range(words))


def append_turn(log, number, question, answer):
    moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_780_000_000 + 90 * number))
    with log.open("a") as file:
        for role, text in (("user", question), ("assistant", answer)):
            record = {"type": role, "sessionId": log.stem, "uuid": f"{number}-{role}", "timestamp": moment}
            print(json.dumps(record | {"message": {"role": role, "content": text}}), file=file)


def make_history(path, logs, snapshots):
    """The search cache is left behind, which makes this several times quicker."""
    chance, repository = random.Random(0), Repository(path)
    with Store(path) as store, repository.write_lock():
        for number in range(snapshots - 1):
            log = logs / f"live-{number * LIVE_LOGS // snapshots}.jsonl"
            append_turn(log, number, prose(chance, 30) if log.exists() else SECRET, prose(chance, 400))
            store.put(prose(chance, 300), tool="Bash", session=log.stem, call=str(number))
            add(repository, [log], None, AddOptions())
    repository.close()


def first_live_conversation(path):
    with Store(path) as store:
        return next(c.id for c in store.ls() if c.sources[0].endswith("live-0.jsonl"))


def run(corpus, snapshots, scratch):
    original = scratch / "original"
    Store.create(original).close()
    first = measure(original, "add", corpus)
    make_history(original, scratch, snapshots)
    removals = {
        "redact": ["redact", "--yes"],
        "forget": ["forget", "--yes", first_live_conversation(original)],
        "gc": ["gc", "--artifact-quota-bytes", "100000"],
    }
    print(f"{'':8}{'seconds':>9}{'ratio':>7}{'CPU s':>8}{'ratio':>7}{'MiB':>6}")
    ratios = [report("add", first, first)]
    for name, arguments in removals.items():
        copy = shutil.copytree(original, scratch / name)
        ratios.append(report(name, measure(copy, *arguments, stdin=SECRET), first))
        shutil.rmtree(copy)
    return max(ratios)


def report(name, cost, first):
    ratio, cpu_ratio = cost.seconds / first.seconds, cost.cpu_seconds / first.cpu_seconds
    print(
        f"{name:8}{cost.seconds:9.1f}{ratio:7.2f}{cost.cpu_seconds:8.1f}{cpu_ratio:7.2f}{cost.peak_mebibytes:6.0f}",
        flush=True,
    )
    return ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a folder of logs")
    parser.add_argument("--snapshots", type=int, default=2000)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        worst = run(options.corpus.resolve(), options.snapshots, Path(scratch))
    if worst >= LIMIT:
        sys.exit(f"A rewrite took {worst:.1f} times the import; the limit is {LIMIT}.")


if __name__ == "__main__":
    main()
