import json
from datetime import UTC, datetime

from lattice.cli.main import run
from lattice.evaluation.comparison.baselines import (
    FlatVectors,
    RecentWindow,
    RollingSummary,
    current_passages,
)
from lattice.evaluation.comparison.corpus import Question, build_corpus
from lattice.evaluation.comparison.run import compare, measure
from lattice.evaluation.transcripts import ScriptedConversation, Turn
from tests.support import lattice


def passages(*texts):
    """A conversation a day, from 1 March on."""
    return current_passages(
        ScriptedConversation(str(day), datetime(2026, 3, day, tzinfo=UTC), [Turn(user=text)])
        for day, text in enumerate(texts, 1)
    )


def test_the_history_answers_every_question():
    corpus = build_corpus()
    history = [passage.text for passage in current_passages(corpus.conversations)]
    assert measure("everything", lambda _: history, corpus.questions).sufficient == 70
    assert not any("room for team-3 is" in text for text in history), "a corrected fact was kept"


def test_half_of_the_evidence_does_not_suffice():
    questions = [Question("pairs", "both?", ["salt", "pepper"]), Question("singles", "one?", ["salt"])]
    standing = measure("salty", lambda _: ["sea salt"], questions)
    assert (standing.by_topic, standing.missed, standing.tokens) == ({"pairs": 0, "singles": 1}, ["both?"], 3)


def test_the_window_holds_the_newest_messages_that_fit():
    assert RecentWindow(passages("first", "second", "third"), budget=4).recall("first") == ["second", "third"]


def test_the_summary_keeps_an_old_fact_over_newer_routine():
    history = passages("port is 8443", "build is green", "build is green", "the build is green")
    assert RollingSummary(history, budget=5).recall("") == ["port is 8443"]


def test_flat_vectors_match_word_forms_and_dates():
    memory = FlatVectors(passages("caching quotes", "shipped themes", "shipped import"), budget=5)
    assert memory.recall("why cache a quote?") == ["caching quotes"]
    assert memory.recall("what shipped on 2 March?") == ["shipped themes"]


def test_eval_keeps_every_memory_to_the_budget_and_leaves_only_its_report(home, capsys):
    assert run(["eval", "--budget", "300", "--output", "out.json"]) == 0
    standings = json.loads((home / "out.json").read_text())["standings"]
    rows = [row.split() for row in capsys.readouterr().out.splitlines()[3:]]
    assert [int(row[-9]) for row in rows] == [standing["sufficient"] for standing in standings]
    assert [0 < standing["tokens"] <= 300 for standing in standings] == [True] * 7
    assert [path.name for path in home.iterdir()] == ["out.json"]


def test_each_channel_answers_what_the_others_cannot():
    topics = {standing.memory: standing.by_topic for standing in compare(400).standings}
    for channel, topic in (("bm25", "tool-output"), ("vector", "spelling"), ("tree", "overview")):
        assert topics[f"lattice without {channel}"][topic] < topics["lattice"][topic]


def test_eval_refuses_a_budget_of_nothing(capsys):
    assert run(["eval", "--budget", "0"]) == 2
    assert "1 token or more" in capsys.readouterr().err


def test_the_demo_shows_the_current_room_above_the_old_ones(capsys):
    assert run(["demo", "--json"]) == 0
    results = json.loads(capsys.readouterr().out)["results"]
    current, old = (next(r for r in results if room in r["text"]) for room in ("Rowan", "Larch"))
    assert results[0] == current
    assert old["superseded_by"] == current["id"]
    assert current["source"]["path"] == "team-3-week-7.json"


def test_the_demo_answers_alike_whatever_the_clock_and_the_users_store(home, capsys):
    arguments = ("demo", "--json", "What did team-3 ship last week?")
    elsewhere = {"LATTICE_DIR": str(home / "store"), "LATTICE_NOW": "1999-01-01", "TZ": "Asia/Tokyo"}
    assert run(arguments) == 0
    assert capsys.readouterr().out == lattice(*arguments, **elsewhere).stdout.decode()
    assert list(home.iterdir()) == []


def test_the_demo_says_when_it_does_not_know(capsys):
    assert run(["demo", "Who", "painted", "Guernica?"]) == 1
    assert capsys.readouterr().out == ""


def test_the_demo_suggests_nothing_that_cannot_be_run(capsys):
    assert (run(["demo"]), run(["demo", "What colour is the team-3 sofa?"])) == (0, 1)
    out, err = capsys.readouterr()
    assert "confidence" in out and "lattice show" not in out
    assert "No good evidence" in err and "--no-abstain" not in err
