import hashlib
import json
import random
from unicodedata import normalize

import msgspec
import pytest
from blake3 import blake3

from lattice import InvalidArgument
from tests.support import (
    canonical,
    claude_log,
    claude_record,
    has,
    jsonl,
    long_output,
    say,
    tool_result,
    tool_use,
    write,
)


def test_a_citation_checks_out_against_the_source(store):
    path = say(store, "s1", *(f"filler {n} " * 2000 for n in range(21)), "The gateway drops idle sockets.")
    hit, record = store.search("idle sockets").results[0], path.read_bytes().split(b"\n")[21]
    assert (hit.source.path, hit.source.line, hit.role) == (str(path), 22, "assistant")
    assert (hit.id, hit.source.sha256) == (blake3(record).hexdigest(), hashlib.sha256(record).hexdigest())
    assert store.raw(hit.id[:7]) == record


def test_a_message_in_a_document_is_cited_by_pointer(store, home):
    messages = {"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Use port 8443."}
    store.add(write(home / "c.json", canonical("c", *messages)))
    hit = store.search("8443").results[0]
    assert (hit.source.pointer, hit.source.line, json.loads(store.raw(hit.id))) == (
        "/messages/1",
        None,
        messages[1],
    )


def test_a_replayed_message_is_one_result_with_its_earliest_time_and_every_place(store):
    late, early = (
        say(store, f"s{n}", "the shared opening", f"reply {n}", day=f"2026-0{n}-01") for n in (5, 2)
    )
    (hit,) = store.search("shared opening", phrase=True).results
    assert (hit.occurrences, hit.time[:7]) == (2, "2026-02")
    assert [place.path for place in hit.places] == [str(early), str(late)]
    assert store.search("shared opening", since="2026-04-01").results[0].source.path == str(late)


def test_an_output_in_the_vault_and_in_the_log_is_one_result(store, home):
    output = long_output("api", middle="the tapir failed")
    store.put(output, tool="Bash")
    store.add(write(home / "s1.jsonl", jsonl(claude_record("s1", 0, "user", tool_result("t", output)))))
    (hit,) = store.search("tapir").results
    assert (hit.kind, hit.occurrences) == ("tool_result", 1)
    assert (
        "the tapir failed" in store.show(hit.id, offset=hit.next_action.arguments["offset"], limit=8192).text
    )
    assert store.search("tapir", kind="artifact").results[0].observations == hit.observations


def test_its_own_replies_are_stored_but_not_evidence(store, home):
    turns = [
        ("assistant", tool_use("a", "mcp__lattice__memory_search", query="okapi")),
        ("user", tool_result("a", "an okapi was found")),
        ("assistant", tool_use("b", "Bash", command="lattice search okapi")),
        ("user", tool_result("b", "the okapi again")),
        ("user", tool_result("c", store.put(long_output("x") + "FAILED okapi").content)),
    ]
    store.add(
        write(home / "s1.jsonl", jsonl(*(claude_record("s1", n, *turn) for n, turn in enumerate(turns))))
    )
    assert [hit.kind for hit in store.search("okapi").results] == ["artifact"]
    assert len(store.show(store.ls()[0].id).messages) == 5
    first, *quotations = store.search("okapi", phrase=True).results
    assert first.kind == "artifact" and {hit.source.line for hit in quotations} == {1, 2, 3, 4, 5}
    assert [hit.source.line for hit in store.search("kapi was fou", phrase=True).results] == [2]


@pytest.mark.parametrize("most_keys", [0, 1000])
def test_filters(store, monkeypatch, most_keys):
    monkeypatch.setattr("lattice.search.candidates._MOST_KEYS", most_keys)
    say(store, "march", "heron one", "heron two", day="2026-03-01")
    say(store, "june", "heron three", day="2026-06-01")
    store.put("heron four", tool="grep", agent="pi")

    def found(**filters):
        return {hit.text.split()[1] for hit in store.search("heron", **filters).results}

    assert found(role="user") == {"one", "three"}
    assert found(kind="artifact") == found(tool="GREP") == found(agent="pi") == {"four"}
    assert found(until="2026-03-01") == found(conversation=store.ls()[1].id[:8]) == {"one", "two"}
    assert found(since="2026-06-01T09:00:00Z", until="2026-06-01T09:00:00Z") == {"three"}


@pytest.mark.parametrize(
    "options",
    [
        {"role": "boss"},
        {"since": "soon"},
        {"limit": 0},
        {"budget": -1},
        {"max_bytes": 9},
    ],
)
def test_bad_options_are_refused(store, options):
    with pytest.raises(InvalidArgument):
        store.search(**{"query": "x"} | options)


@pytest.mark.parametrize("budget", [5, 60, 400, 2000])
def test_the_budget_holds_and_excerpts_show_the_match(store, budget):
    texts = [f"{'日本語 text ' * 200} the pelican {n} landed {'more words ' * 200}" for n in range(20)]
    say(store, "s1", *texts)
    answer = store.search("pelican", budget=budget)
    assert sum(len(hit.text.encode()) for hit in answer.results) / 3 <= answer.tokens <= budget
    assert answer.results and all(
        "pelican" in hit.text and any(hit.text in t for t in texts) for hit in answer.results
    )
    assert len(answer.results) + answer.omitted == 10


@pytest.mark.parametrize("max_bytes", [256, 900, 4096])
@pytest.mark.parametrize("debug", [False, True])
def test_the_whole_reply_fits_max_bytes(store, max_bytes, debug):
    log = say(store, "s1", *(f'ibis {n} "quoted"\n' * 100 for n in range(12)))
    has_room = max_bytes > 256
    if has_room:  # A result cites its path, whose length differs between systems.
        max_bytes += len(json.dumps(str(log)))
    answer = store.search("ibis", max_bytes=max_bytes, debug=debug)
    assert len(msgspec.json.encode(answer)) < max_bytes and bool(answer.results) == has_room


@pytest.mark.parametrize("seed", range(3))
def test_any_part_of_a_line_is_found_as_a_phrase(store, home, seed):
    rng = random.Random(seed)
    words = [
        "running",
        "HTTPServer",
        "a_b",
        "日本語の",
        "x" * 90,
        "Ünï",
        "42",
        "-->",
        '"q"',
        "\\",
        "(",
        "path/to.py",
        "the",
        "迁",
        "हिन्दी",
    ]
    line = "".join(
        rng.choice(words) + rng.choice(["", " ", " "]) + f"w{n} " * (n % 3 == 0) for n in range(1500)
    )
    store.add(write(home / "s1.jsonl", claude_log("s1", line, "something else")))
    for _ in range(100):
        start = rng.randrange(len(line))
        phrase = line[start : start + rng.choice([1, 2, 5, 12, 40, 700])]
        assert has(store, phrase.swapcase()) or phrase.isspace(), phrase


def test_a_phrase_is_literal_and_within_one_line(store):
    say(store, "s1", "red fox\nblue hen", "fox red")
    assert [hit.source.line for hit in store.search("Red Fox", phrase=True).results] == [1]
    assert not any(has(store, phrase) for phrase in ("fox blue", "fox\nblue", "red foxes", ""))


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": "pytest; lattice diff"},
        {"command": "git commit -m 'lattice export works'"},
        {"content": "lattice search x"},
    ],
)
def test_a_mention_of_lattice_is_still_evidence(store, home, arguments):
    turns = [("assistant", tool_use("a", "Bash", **arguments)), ("user", tool_result("a", "the okapi"))]
    store.add(
        write(home / "s1.jsonl", jsonl(*(claude_record("s1", n, *turn) for n, turn in enumerate(turns))))
    )
    assert has(store, "okapi")


def test_a_relative_filter_is_exact(store, monkeypatch):
    say(store, "s1", "a heron", day="2026-03-01")
    monkeypatch.setenv("LATTICE_NOW", "2026-03-15T10:00:00Z")
    assert has(store, "heron", until="2 weeks ago") and not has(store, "heron", since="2 weeks ago")


@pytest.mark.parametrize(("stored", "asked"), [("NFC", "NFD"), ("NFD", "NFC"), ("NFD", "NFD")])
@pytest.mark.parametrize("words", ["café crème", "한국어 검색", "がぎぐ", "tiếng Việt", "йод"])
@pytest.mark.parametrize("phrase", [False, True])
def test_composed_and_decomposed_text_match(store, stored, asked, words, phrase):
    say(store, "s1", normalize(stored, f"Öl: {words} was said"))
    store.put(normalize(stored, f"Öl: {words} was printed"))
    found = store.search(normalize(asked, words), phrase=phrase).results
    assert len(found) == 2
    for hit in found:
        assert hit.text[hit.matches[0][0] : hit.matches[-1][1]] == normalize(stored, words)


def test_a_phrase_finds_a_receipt_wherever_it_stands(store, home):
    put = store.put(long_output("x"))
    turns = [
        ("assistant", put.content),
        ("user", f"Open {put.observation}."),
        ("user", tool_result("c", put.content)),
    ]
    store.add(
        write(home / "s1.jsonl", jsonl(*(claude_record("s1", n, *turn) for n, turn in enumerate(turns))))
    )
    assert {hit.source.line for hit in store.search(put.observation, phrase=True).results} == {1, 2, 3}
