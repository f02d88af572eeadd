"""How much of twelve 64 KiB tool results a model sees, and whether it can recover a fact from them.

    python tests/benchmarks/pressure.py [RUNS]

No model is involved: a script searches once and follows the first result's `next_action`. A second
series adds decoys, lines that differ from the fact in a word or two. It is reported, and is no gate.
"""

import json
import random
import sys
import tempfile
from statistics import median
from typing import NamedTuple

import msgspec

from lattice import Store

RESULTS, RESULT_BYTES, RUNS = 12, 64 * 1024, 50
DECOYS = 11
MOST_BYTES_SEEN = 32_000
SUBJECTS = ["refund", "invoice", "shipment", "session", "upload", "webhook", "coupon", "ledger"]
MEASURES = ["window", "timeout", "quota", "backoff", "ceiling", "interval"]


class Run(NamedTuple):
    bytes_before_search: int
    bytes_to_recover: int
    leaked: bool
    recovered: bool


def log_lines(rng, fails):
    """A test log that uses two of the question's three words throughout."""
    lines = [
        f"tests/{rng.choice(SUBJECTS)}/test_{rng.choice(MEASURES)}.py::case_{rng.randrange(10**5):05} passed"
        for _ in range(RESULT_BYTES // 40)
    ]
    if fails:
        lines[rng.randrange(1000)] = f"FAILED tests/{rng.choice(SUBJECTS)}/test_totals.py - AssertionError"
    return lines


def outputs(rng, facts):
    """A quarter of the calls fail. Each fact is in one log, anywhere in its middle."""
    failing = rng.sample(range(RESULTS), RESULTS // 4)
    logs = [log_lines(rng, number in failing) for number in range(RESULTS)]
    for fact in facts:
        rng.choice(logs).insert(rng.randrange(100, 1100), fact)
    return [("\n".join(log)[:RESULT_BYTES], number in failing) for number, log in enumerate(logs)]


def trial(seed, decoys=0):
    rng = random.Random(seed)
    names = rng.sample([(subject, measure) for subject in SUBJECTS for measure in MEASURES], 1 + decoys)
    facts = [f"contract: {subject}_{measure} must equal {rng.randrange(10**6)}" for subject, measure in names]
    with tempfile.TemporaryDirectory() as folder, Store.init(folder) as store:
        seen = "".join(
            store.put(text, tool="bash", session="s", call=f"c{number}", error=failed).content
            for number, (text, failed) in enumerate(outputs(rng, facts))
        )
        bundle = store.search("contract {} {}".format(*names[0]))
        step = bundle.results[0].next_action.arguments if bundle.results else None
        window = store.show(step["id"], offset=step["offset"]) if step else None
    spent = len(msgspec.json.encode([bundle, window]))
    return Run(len(seen.encode()), spent, facts[0] in seen, bool(window and facts[0] in window.text))


def measure(runs):
    trials = [trial(seed) for seed in range(runs)]
    return {
        "runs": runs,
        "recovered": sum(run.recovered for run in trials),
        "fact_in_a_preview": sum(run.leaked for run in trials),
        "bytes_of_output": RESULTS * RESULT_BYTES,
        "most_bytes_before_search": max(run.bytes_before_search for run in trials),
        "median_bytes_to_recover": median(run.bytes_to_recover for run in trials),
        "recovered_among_decoys": sum(trial(seed, DECOYS).recovered for seed in range(runs)),
    }


if __name__ == "__main__":
    figures = measure(int(sys.argv[1]) if len(sys.argv) > 1 else RUNS)
    print(json.dumps(figures, indent=2))
    is_complete = figures["recovered"] == figures["runs"] and not figures["fact_in_a_preview"]
    sys.exit(0 if is_complete and figures["most_bytes_before_search"] <= MOST_BYTES_SEEN else 1)
