"""Measures retrieval on a folder of coding agents' logs. See docs/evaluation.md.

    python tests/benchmarks/coding.py LOGS questions.jsonl --ablate
    python tests/benchmarks/coding.py LOGS questions.jsonl --set search.embedder=wordllama

A question is a line such as {"text": "why ...", "gold": {"NAME": [12, 40]}}. `gold` gives the lines that
answer it in the log NAME.jsonl, and is empty if none does.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from lattice import Store
from lattice.api import CHANNELS
from lattice.store.config import parse_value


def mistyped(text):
    """Makes two slips in each of the two longest words: it drops one letter and doubles another."""
    chance = random.Random(text)
    for word in sorted(re.findall(r"\b[a-z]{6,}\b", text), key=len)[-2:]:
        dropped, doubled = chance.sample(range(1, len(word)), 2)
        letters = [letter * (0 if at == dropped else 1 + (at == doubled)) for at, letter in enumerate(word)]
        text = text.replace(word, "".join(letters), 1)
    return text


def score(store, text, gold, channels):
    answer = store.search(text, budget=0, channels=channels)
    yield "wrongly_abstained" if gold else "rightly_abstained", answer.abstained
    if gold:
        results = store.search(text, limit=10, budget=0, abstain=False, channels=channels).results
        places = [(Path(result.source.path).stem, result.source.line) for result in results]
        right = [line in gold.get(log, ()) for log, line in places]
        yield "record@3", any(right[:3])
        yield "record@10", any(right)
        yield "session@3", any(log in gold for log, _ in places[:3])


def measure(store, questions, channels=CHANNELS, spell=str):
    """Each figure as a percentage of the questions that it applies to."""
    scores = defaultdict(list)
    for question in questions:
        for name, value in score(store, spell(question["text"]), question["gold"], channels):
            scores[name].append(value)
    return {name: round(100 * fmean(values), 1) for name, values in sorted(scores.items())}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", dest="settings")
    parser.add_argument("--ablate", action="store_true", help="also measure without each channel")
    parser.add_argument("--typos", action="store_true", help="mistype two words of each question")
    options = parser.parse_args()
    questions = [json.loads(line) for line in options.questions.read_bytes().splitlines() if line.strip()]
    with TemporaryDirectory() as folder, Store.init(folder) as store:
        for key, _, value in (setting.partition("=") for setting in options.settings):
            store.configure(key, parse_value(key, value))
        store.add(options.logs)
        for without in [None, *CHANNELS] if options.ablate else [None]:
            channels = [channel for channel in CHANNELS if channel != without]
            figures = measure(store, questions, channels, mistyped if options.typos else str)
            print(json.dumps({"channels": channels, **figures}), flush=True)


if __name__ == "__main__":
    main()
