"""Times the page beside a cold `lattice search`. See docs/performance.md.

    python -m tests.benchmarks.page [FOLDER] [--runs 9]

Without a folder of logs it generates 200 MB. It exits 1 if the list, a search or the first screen of a long
conversation is slower than the command. It needs a POSIX system.
"""

import argparse
import compileall
import json
import random
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from itertools import chain, count, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import quote, urlsplit

from tests.benchmarks.corpus import generate, log_line, material, turns
from tests.benchmarks.speed import LATTICE, QUESTIONS, Bench
from tests.support import ROOT
from tests.web.support import Client

MESSAGES = 10_000
SCREENS = {
    "list": "/",
    "search": "/search?q={question}",
    "first screen": "/c/long",
    "a message near the end": f"/r/long:{MESSAGES - 5}",
    "outline": "/c/long/outline",
    "stats": "/stats",
    "log": "/log",
    "revision": "/revision",
}
MUST_BE_FASTER = ("list", "search", "first screen")


def long_log(folder):
    rng, text, start = random.Random(1), material(), datetime(2026, 6, 1, tzinfo=UTC)
    said = islice(chain.from_iterable(turns(rng, *text) for _ in count()), MESSAGES)
    lines = (log_line("long", start + timedelta(seconds=n), *turn) for n, turn in enumerate(said))
    (folder / "long.jsonl").write_text("".join(lines), encoding="utf-8")
    return folder / "long.jsonl"


def seconds(client, path):
    began = time.perf_counter()
    reply = client.get(path)
    if reply.status != 200:
        sys.exit(f"{path} answered {reply.status}")
    return time.perf_counter() - began


def measure(bench, client, runs):
    """Each request is paired with a run of the command, since a machine's speed drifts."""
    figures = {}
    for name, path in SCREENS.items():
        pairs = [
            (seconds(client, path.format(question=quote(question))), bench.lattice("search", question))
            for question in (QUESTIONS * runs)[:runs]
        ]
        figures[name] = ratio = median(page / command for page, command in pairs)
        page, command = (1000 * median(times) for times in zip(*pairs, strict=True))
        first = 1000 * pairs[0][0]
        print(f"{name:24} {ratio:5.2f} x  {page:5.0f} ms (first {first:.0f}) against {command:.0f} ms")
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    for package in ("lattice", "objects_format"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        corpus = options.folder.resolve() if options.folder else generate(bench.home / "corpus", 200)
        bench.lattice("init")
        bench.lattice("add", corpus, long_log(bench.home))
        bench.lattice("ls")  # The first listing after an import fills tables that are then kept.
        command = [LATTICE, "web", "--no-open", "--json"]
        with subprocess.Popen(command, cwd=bench.home, env=bench.env, stdout=subprocess.PIPE) as server:
            try:
                url = json.loads(server.stdout.readline())["url"]
                figures = measure(bench, Client(urlsplit(url).port).enter(url), options.runs)
            finally:
                server.terminate()
    sys.exit(any(figures[name] >= 1 for name in MUST_BE_FASTER))


if __name__ == "__main__":
    main()
