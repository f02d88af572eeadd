"""Measures how near to its packed size a store stays with a snapshot every turn. See docs/performance.md.

    python -m tests.benchmarks.upkeep [--snapshots 5000] [--search-every 1]

Each snapshot adds a turn to a growing log, and a tool result. Repacks run when they are due, in this process.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from lattice import Store
from lattice.commit.upkeep import claim_repack, repack_beside_writers
from lattice.ingest.add import add
from lattice.ingest.job import AddOptions
from lattice.store.repository import Repository
from lattice.system.files import folder_size
from tests.benchmarks.rewrite import append_turn, prose

TURNS_PER_LOG = 100


def megabytes(folder):
    return folder_size(folder) / 1e6


def live(store, logs, snapshots, search_every):
    """Returns the CPU seconds of each repack, and the size of the objects before it over the size after."""
    chance, repository, repacks = random.Random(0), Repository(store.path), []
    for number in range(snapshots):
        log = logs / f"live-{number // TURNS_PER_LOG}.jsonl"
        append_turn(log, number, prose(chance, 30), prose(chance, 400))
        store.put(prose(chance, 300), tool="Bash", session=log.stem, call=str(number))
        with repository.write_lock():
            add(repository, [log], None, AddOptions(automatic=True))
        if (number + 1) % search_every == 0:
            store.search("the cache catches up")
        if claim_repack(repository):
            before, began = megabytes(store.path / "objects"), time.process_time()
            repack_beside_writers(repository)
            repacks.append((time.process_time() - began, before / megabytes(store.path / "objects")))
            print(f"{number + 1} snapshots: {before:.1f} MB, {repacks[-1][1]:.2f} times packed", flush=True)
    repository.close()
    return repacks


def measure(scratch, options):
    with Store.create(scratch / "store") as store:
        repacks = live(store, scratch, options.snapshots, options.search_every)
        figures = {
            "repacks": len(repacks),
            "last_repack_cpu_s": repacks[-1][0],
            "over_packed_before_last_repack": repacks[-1][1],
            "objects_mb": megabytes(store.path / "objects"),
            "cache_mb": megabytes(store.path / "cache"),
            "store_mb": megabytes(store.path),
        }
        copy = shutil.copytree(store.path, scratch / "copy")
        subprocess.run(["git", f"--git-dir={copy}", "gc", "--quiet"], check=True)
        figures["objects_after_git_gc_mb"] = megabytes(copy / "objects")
        store.gc()
        figures["objects_after_gc_mb"] = megabytes(store.path / "objects")
    shutil.rmtree(copy / "cache")
    with Store(copy) as fresh:
        fresh.search("the cache is built")
    return figures | {"fresh_cache_mb": megabytes(copy / "cache")}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--snapshots", type=int, default=5000)
    parser.add_argument(
        "--search-every", type=int, default=1, help="update the cache after so many snapshots"
    )
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        figures = measure(Path(scratch), options)
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=1))


if __name__ == "__main__":
    main()
