"""Measures retrieval on the public LoCoMo and LongMemEval-S benchmarks. See docs/evaluation.md.

    python tests/benchmarks/recall.py locomo locomo10.json
    python tests/benchmarks/recall.py longmemeval longmemeval_s.json --set search.embedder=wordllama

A file named *.jsonl or *.jsonl.gz holds haystacks that are already converted, one to a line.
"""

import argparse
import gzip
import json
import os
import re
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from unittest import mock

from msgspec import Struct, convert

from lattice import LatticeError, Store
from lattice.store.config import parse_value

RANKED = 200
"""Enough results to hold five different conversations."""

LOCOMO_ADVERSARIAL = 5


class Question(Struct):
    """The evidence: `turns` as (conversation, message), and `conversations`, all counted from 0."""

    text: str
    turns: list[tuple[int, int]]
    conversations: list[int]


class Haystack(Struct):
    """What one store holds, in the canonical format, and what it is asked at the time `now`."""

    now: str
    conversations: list[dict]
    questions: list[Question]


# Reading the benchmarks


def from_locomo(sample):
    """Both speakers are people, so every turn is a user's. A shared photo is there as its caption."""
    dialogue = sample["conversation"]
    numbers = sorted(int(found[1]) for key in dialogue if (found := re.fullmatch(r"session_(\d+)", key)))
    sessions = [dialogue[f"session_{number}"] for number in numbers]
    times = [iso(dialogue[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y") for number in numbers]
    places = {
        name: (c, m)
        for c, session in enumerate(sessions)
        for m, turn in enumerate(session)
        for name in locomo_ids(turn["dia_id"])
    }
    questions = [locomo_question(qa, places) for qa in sample["qa"] if qa["category"] != LOCOMO_ADVERSARIAL]
    messages = [[locomo_message(turn) for turn in session] for session in sessions]
    return Haystack(max(times), canonical(messages, times), [q for q in questions if q.turns])


def locomo_message(turn):
    content = " ".join(filter(None, (f"{turn['speaker']}:", turn["text"], turn.get("blip_caption"))))
    return {"role": "user", "name": turn["speaker"], "content": content}


def locomo_question(qa, places):
    names = dict.fromkeys(locomo_ids(" ".join(qa["evidence"])))
    turns = [places[name] for name in names if name in places]
    return Question(qa["question"], turns, sorted({conversation for conversation, _ in turns}))


def locomo_ids(text):
    """A few labels are irregular: "D8:6; D9:17", "D:11:26", "D30:05"."""
    return [(int(session), int(turn)) for session, turn in re.findall(r"D:?(\d+):(\d+)", text)]


def from_longmemeval(instance):
    """None for an abstention question, which has no evidence to retrieve."""
    if instance["question_id"].endswith("_abs"):
        return None
    sessions, answers = instance["haystack_sessions"], instance["answer_session_ids"]
    now, *times = (
        iso(date, "%Y/%m/%d (%a) %H:%M") for date in (instance["question_date"], *instance["haystack_dates"])
    )
    question = Question(
        instance["question"],
        [
            (c, m)
            for c, turns in enumerate(sessions)
            for m, turn in enumerate(turns)
            if turn.get("has_answer")
        ],
        [c for c, name in enumerate(instance["haystack_session_ids"]) if name in answers],
    )
    messages = [[{"role": turn["role"], "content": turn["content"]} for turn in turns] for turns in sessions]
    return Haystack(now, canonical(messages, times), [question])


def iso(text, layout):
    return datetime.strptime(text, layout).isoformat() + "Z"


def canonical(sessions, times):
    return [
        {
            "schema": "context-lattice/v1",
            "conversation_id": f"c{number}",
            "messages": [message | {"timestamp": time} for message in messages],
        }
        for number, (messages, time) in enumerate(zip(sessions, times, strict=True))
    ]


CONVERTERS = {"locomo": from_locomo, "longmemeval": from_longmemeval}


def read_haystacks(benchmark, path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        if ".jsonl" in path.suffixes:
            return [convert(json.loads(line), Haystack) for line in file]
        return list(filter(None, map(CONVERTERS[benchmark], json.load(file))))


# Scoring


def score_ranking(question, places):
    """`places` are the results' (conversation, message). A conversation ranks by its best message."""
    best = set(list(dict.fromkeys(conversation for conversation, _ in places))[:5])
    yield "any@5", not best.isdisjoint(question.conversations)
    yield "all@5", best.issuperset(question.conversations)
    if question.turns:
        yield "turn_recall@10", fmean(turn in places[:10] for turn in question.turns)


def score_store(store, questions, unanswerable):
    for question in questions:
        results = store.search(question.text, limit=RANKED, budget=0, abstain=False).results
        places = [(int(Path(r.source.path).stem), int(r.source.pointer.split("/")[-1])) for r in results]
        yield from score_ranking(question, places)
        yield "wrongly_abstained", store.search(question.text).abstained
    for question in unanswerable:
        yield "rightly_abstained", store.search(question.text).abstained


def score_haystack(settings, haystack, unanswerable):
    with (
        TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, LATTICE_NOW=haystack.now),
        Store.init(folder) as store,
    ):
        for key, value in settings.items():
            store.configure(key, value)
        logs = Path(folder) / "logs"
        logs.mkdir()
        for number, conversation in enumerate(haystack.conversations):
            (logs / f"{number}.json").write_text(json.dumps(conversation))
        store.add(logs)
        return list(score_store(store, haystack.questions, unanswerable))


def foreign_questions(benchmark, haystacks):
    """For each haystack, questions that it cannot answer. LongMemEval's share sessions, so they get none."""
    if benchmark != "locomo" or len(haystacks) < 2:
        return [[] for _ in haystacks]
    return [haystack.questions for haystack in haystacks[1:] + haystacks[:1]]


def measure(benchmark, haystacks, settings, jobs=1):
    """Each figure as a percentage, averaged over the questions that it applies to."""
    scores = defaultdict(list)
    with ProcessPoolExecutor(jobs) as pool:
        work = partial(score_haystack, settings), haystacks, foreign_questions(benchmark, haystacks)
        for part in pool.map(*work) if jobs > 1 else map(*work):
            for name, value in part:
                scores[name].append(value)
    figures = {name: round(100 * fmean(values), 1) for name, values in sorted(scores.items())}
    return {"haystacks": len(haystacks), "questions": len(scores["any@5"]), **figures}


# The command line


def setting(text):
    key, _, value = text.partition("=")
    try:
        return key, parse_value(key, value)
    except LatticeError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def subset(text):
    if not re.fullmatch(r"\d*:\d*(:[1-9]\d*)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a slice such as :5, 5: or 1::2")
    return slice(*(int(bound) if bound else None for bound in text.split(":")))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=CONVERTERS)
    parser.add_argument("file", type=Path)
    parser.add_argument(
        "--set", type=setting, action="append", default=[], metavar="KEY=VALUE", help="a setting"
    )
    parser.add_argument(
        "--subset", type=subset, default=":", metavar="SLICE", help="haystacks: :5, 5: or 1::2"
    )
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="haystacks to score at once")
    options = parser.parse_args(arguments)
    try:
        haystacks = read_haystacks(options.benchmark, options.file)[options.subset]
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {options.file} as {options.benchmark}: {type(error).__name__}: {error}")
    if not haystacks:
        parser.error("there is no haystack in that subset")
    try:
        print(json.dumps(measure(options.benchmark, haystacks, dict(options.set), max(1, options.jobs))))
    except LatticeError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
