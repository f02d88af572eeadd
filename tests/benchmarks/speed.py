"""Measures speed, size and memory beside git, ripgrep and agentsview. See docs/performance.md.

    python -m tests.benchmarks.speed [FOLDER] [--runs 3] [--aged] [--upkeep] [--no-git]

Without a folder of logs it generates 200 MB. It needs git and ripgrep, and a POSIX system.
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from lattice import Store
from lattice.commit.transaction import transaction
from lattice.commit.upkeep import repack_if_due
from lattice.store.repository import Repository
from lattice.system import clock
from lattice.system.files import folder_size
from objects_format.content import Observation
from objects_format.ids import content_id, observation_id
from tests.benchmarks.corpus import generate, log_line
from tests.support import ROOT, long_output

LATTICE = Path(sys.executable).with_name("lattice")
QUESTIONS = [
    "why is the build failing", "timeout", "what did we decide about the config format", "README.md",
    "how are errors reported", "unexpected token in the parser", "rename the branch", "file not found",
    "which test was flaky", "memory usage of the worker",
]  # fmt: skip


class Bench:
    """A throwaway home, in which commands are timed."""

    def __init__(self, home):
        self.home, self.store, self.serial = home, home / ".lattice", 0
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}

    def run(self, *command, stdin=b"", allowed=(0,), **env):
        """Seconds, and the peak MiB of its largest process."""
        began, quiet = time.perf_counter(), subprocess.DEVNULL
        process = subprocess.Popen(
            command, cwd=self.home, env=self.env | env, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
        )
        with process.stdin:
            process.stdin.write(stdin)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in allowed:
            sys.exit(f"{command} exited {process.returncode}")
        return time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)

    def lattice(self, *arguments, stdin=b""):
        return self.run(
            LATTICE, *arguments, stdin=stdin, allowed=(0, 1) if arguments[0] == "search" else (0,)
        )[0]

    def fresh(self):
        self.serial += 1
        return f"bench{self.serial}"

    def log(self, session, texts):
        start, path = datetime(2026, 6, 1, tzinfo=UTC), self.home / f"{session}.jsonl"
        roles = ("user", "assistant")
        path.write_text(
            "".join(
                log_line(session, start + timedelta(seconds=n), roles[n % 2], t) for n, t in enumerate(texts)
            )
        )
        return path

    def over_floor(self, measure, times=9):
        """Each timing is paired with one of the floor, since a machine's speed drifts."""
        floor = [sys.executable, "-c", "import click, dulwich.repo, tantivy"]
        return median(measure(n) / self.run(*floor)[0] for n in range(times))


def cpu_seconds():
    """Of all the commands that have ended so far, with their workers."""
    used = os.times()
    return used.children_user + used.children_system


def first_import(bench, corpus, with_git):
    bench.run("rg", "-luuF", "absent words", corpus, allowed=(1,))  # So that neither side reads the disk.
    bench.lattice("init")
    began = cpu_seconds()
    seconds, peak = bench.run(LATTICE, "add", corpus)
    seconds += bench.lattice("search", "first")
    figures = {
        "add_s": seconds,
        "add_cpu_s": cpu_seconds() - began,
        "add_peak_mib": peak,
        "store_mb": folder_size(bench.store) / 1e6,
    }
    if with_git:
        git = ["git", f"--git-dir={bench.home}/git", f"--work-tree={corpus}", "-c", "gc.auto=0"]
        git += ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
        began = cpu_seconds()
        git_s = sum(
            bench.run(*git, *step)[0] for step in (["init"], ["add", "-A"], ["commit", "-m", "Logs"], ["gc"])
        )
        pack_mb = folder_size(bench.home / "git/objects") / 1e6
        figures |= {
            "add_speedup_over_git": git_s / seconds,
            "add_cpu_over_git": figures["add_cpu_s"] / (cpu_seconds() - began),
            "store_over_git_pack": figures["store_mb"] / pack_mb,
        }
    return figures


def agentsview(bench, corpus, ours):
    """Its daemon calls out whatever it is told, so it runs only without a network."""
    program = shutil.which("agentsview")
    if not program or not shutil.which("unshare"):
        return {}
    shutil.copytree(
        corpus,
        bench.home / ".claude/projects/logs"
        if any(corpus.glob("*.jsonl"))
        else bench.home / ".claude/projects",
    )
    quiet = {
        "AGENTSVIEW_NO_DAEMON": "1",
        "AGENTSVIEW_TELEMETRY_ENABLED": "0",
        "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
    }
    seconds, peak = bench.run("unshare", "--map-root-user", "--net", program, "sync", **quiet)
    return {
        "add_speedup_over_agentsview": seconds / ours["add_s"],
        "store_over_agentsview": ours["store_mb"] * 1e6 / folder_size(bench.home / ".agentsview"),
        "agentsview_peak_mib": peak,
    }


def everyday(bench):
    def small_add(_):
        return bench.lattice("add", bench.log(bench.fresh(), ["Go on.", "Done."]))

    return {
        "cold_search_over_floor": bench.over_floor(lambda n: bench.lattice("search", QUESTIONS[n])),
        # A small add leaves its indexing to the next search, so the two are also timed together.
        "small_add_and_search_over_floor": bench.over_floor(
            lambda n: small_add(n) + bench.lattice("search", "first")
        ),
        "small_add_over_floor": bench.over_floor(small_add),
        "put_over_floor": bench.over_floor(
            lambda _: bench.lattice("put", stdin=long_output(bench.fresh(), lines=500).encode())
        ),
    }


def growing(bench, corpus):
    turns = [long_output(f"turn{n}", lines=100) for n in range(510)]
    bench.lattice("add", bench.log("long", turns[:500]))
    return {
        "unchanged_add_over_floor": bench.over_floor(lambda _: bench.lattice("add", corpus)),
        "grown_add_and_search_over_floor": bench.over_floor(
            lambda n: (
                bench.lattice("add", bench.log("long", turns[: 501 + n])) + bench.lattice("search", "first")
            )
        ),
    }


def warm(bench, corpus):
    scan = median(bench.run("rg", "-liF", "-uu", "absent words", corpus, allowed=(1,))[0] for _ in range(7))
    waits = []
    with Store(bench.store) as store:
        for question in ["first", *(f"{a} {b.split()[-1]}" for a in QUESTIONS for b in QUESTIONS)]:
            began = time.perf_counter()
            store.search(question)
            waits.append(time.perf_counter() - began)
    slow = quantiles(waits[1:], n=20)[-1]
    return {"warm_search_p95_ms": slow * 1000, "warm_search_p95_over_ripgrep": slow / scan}


def listing(bench):
    def over_search(command):
        return median(bench.lattice(command) / bench.lattice("search", query) for query in QUESTIONS[:9])

    return {f"{command}_over_cold_search": over_search(command) for command in ("ls", "stats")}


def aged(bench, snapshots=5000, observations=10):
    """The everyday commands again, after as many snapshots as a year of hooks might make."""
    repository = Repository(bench.store)
    for _ in range(snapshots):
        with repository.write_lock(), transaction(repository) as change:
            for name in (bench.fresh() for _ in range(observations)):
                data = long_output(name, lines=10).encode()
                artifact, now = content_id(data), clock.now()
                change.draft.set_artifact(artifact, repository.objects.write_blob(data))
                change.draft.set_observation(
                    Observation(observation_id(artifact, None, name, now), artifact, len(data), now, "bench")
                )
            change.commit("A turn", automatic=True)
        repack_if_due(repository, in_background=False)
    repository.close()
    bench.lattice("search", "first")
    figures = everyday(bench)
    figures["log_over_floor"] = bench.over_floor(lambda _: bench.lattice("log", "-n", "10"))
    figures["status_over_floor"] = bench.over_floor(lambda _: bench.lattice("status"))
    return {f"aged_{name}": value for name, value in figures.items()} | {
        "aged_store_mb": folder_size(bench.store) / 1e6
    }


def upkeep(bench):
    bench.run("git", "init", "--bare", "hub.git")
    bench.lattice("remote", "add", "origin", bench.home / "hub.git")
    figures = {}
    for command in (["verify"], ["gc"], ["push"], ["clone", "hub.git", "copy"]):
        figures[f"{command[0]}_s"], figures[f"{command[0]}_peak_mib"] = bench.run(LATTICE, *command)
    return figures


def measure(corpus, options):
    with TemporaryDirectory() as home:
        bench = Bench(Path(home))
        figures = {}
        steps = [
            lambda: first_import(bench, corpus, not options.no_git),
            lambda: agentsview(bench, corpus, figures),
            lambda: warm(bench, corpus),
            lambda: everyday(bench),
            lambda: growing(bench, corpus),
            lambda: {"first_ls_over_add": bench.lattice("ls") / figures["add_s"]},
            lambda: listing(bench),
            lambda: aged(bench) if options.aged else {},
            lambda: upkeep(bench) if options.upkeep else {},
        ]
        for step in steps:
            for name, value in step().items():
                figures[name] = value
                print(f"{name} {value:.2f}", file=sys.stderr, flush=True)
        return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="report the median of so many")
    parser.add_argument(
        "--aged", action="store_true", help="also after 5,000 snapshots and 50,000 observations"
    )
    parser.add_argument("--upkeep", action="store_true", help="also verify, gc, push and clone")
    parser.add_argument("--no-git", action="store_true", help="leave out git's own import")
    options = parser.parse_args()
    for package in ("lattice", "objects_format"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with TemporaryDirectory() as scratch:
        corpus = options.folder.resolve() if options.folder else generate(Path(scratch), 200)
        runs = [measure(corpus, options) for _ in range(options.runs)]
        print(
            json.dumps(
                {"corpus_mb": round(folder_size(corpus) / 1e6)}
                | {k: round(median(r[k] for r in runs), 3) for k in runs[0]},
                indent=1,
            )
        )


if __name__ == "__main__":
    main()
