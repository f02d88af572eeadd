from importlib.util import find_spec

import pytest

from tests.support import canonical, claude_record, jsonl, long_output, say, tool_result, tool_use, write

TALK = [
    "Image exports hang when the file is large.",
    "I lowered maxUploadSize in src/media/size_limit.py, since the HTTPProxy buffers whole bodies.",
    "我们把缓存换成了Redis集群",
    "The order is ORD-55120-KL, not ORD-55121-KL.",
    "Kubernetes authorization broke after the namespace migration.",
    "The naïve café menu renders twice.",
]


def lines(store, query, **options):
    return [hit.source.line for hit in store.search(query, **options).results]


def add_canonical(store, name, *messages):
    store.add(write(store.path.parent / f"{name}.json", canonical(name, *messages)))


@pytest.mark.parametrize("fusion", ["sum", "rrf"])
@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("hanging export", 1), ("max upload size", 2), ("max_upload_size", 2), ("sizeLimit", 2),
        ("http proxy", 2), ("size_limit.py", 2), ("缓存", 3), ("群", 3), ("redis", 3), ("ord-55120-kl", 4),
        ("kubernets autorization", 5), ("what did the migration break", 5), ("naive cafe", 6),
    ],
)  # fmt: skip
def test_words_match_across_their_forms(store, query, line, fusion):
    store.configure("search.fusion", fusion)
    say(store, "s1", *TALK)
    assert lines(store, query)[0] == line


@pytest.mark.parametrize(
    "query",
    [
        "Which sonata did the quartet play on large stages?",
        "ORD-99999-KL",
        "Does Terraform export?",
        "",
        "?!",
    ],
)
def test_it_abstains_without_evidence(store, query):
    say(store, "s1", *TALK)
    answer = store.search(query)
    assert answer.abstained and answer.results == []


def test_no_abstain_gives_the_nearest(store):
    say(store, "s1", *TALK)
    assert lines(store, "Which sonata did the quartet play on large stages?", abstain=False)[0] == 1


def test_an_exact_identifier_beats_its_words_even_deep_in_an_output(store):
    say(store, "s1", *(f"The upload window {n} closes when the window for upload ends." for n in range(150)))
    store.put(long_output("upload window", middle="upload_window = 45"))
    assert "upload_window = 45" in store.search("upload_window").results[0].text


def test_the_explanation_outranks_the_dump_that_led_to_it(store, home):
    turns = [
        ("user", "Payments keep failing, take a look."),
        ("assistant", tool_use("t1", "Read", path="pay.py")),
        ("user", tool_result("t1", "retry_policy = Fixed(1)\n# change the retry policy here\n" * 40)),
        (
            "assistant",
            "All workers retry in the same second and trip the limiter, so I added jitter to the delay.",
        ),
    ]
    store.add(
        write(home / "s1.jsonl", jsonl(*(claude_record("s1", n, *turn) for n, turn in enumerate(turns))))
    )
    assert lines(store, "why did we change the retry policy")[0] == 4
    assert store.search("retry_policy", kind="tool_result").results[0].tool == "Read"


def test_an_answer_is_found_through_its_question_but_not_for_one_word(store):
    say(store, "s1", "Which port does the billing service use?", "It listens on 8443.")
    assert set(lines(store, "billing service port")) == {1, 2}
    assert lines(store, "billing") == [1]


def test_words_that_stand_together_win_in_outputs(store):
    store.put("lease " + "x y z " * 100 + "expired " + "x y z " * 100 + "lease " + "q " * 100 + "expired")
    store.put("a b c " * 200 + "the lease expired" + " d e f" * 100)
    assert "the lease expired" in store.search("lease expired").results[0].text


def test_a_correction_comes_first_even_when_the_fact_returns_to_an_old_value(store):
    def fact(text, day):
        return {
            "role": "user",
            "content": text,
            "timestamp": f"2026-05-{day}T09:00:00Z",
            "fact_key": "region",
        }

    add_canonical(store, "a", fact("The staging region is Oslo.", 10))
    add_canonical(store, "b", fact("Make that Lima.", 20))
    newest, older = store.search("staging region").results
    assert (newest.text, newest.superseded_by, older.superseded_by) == ("Make that Lima.", None, newest.id)
    add_canonical(store, "c", fact("The staging region is Oslo.", 30))
    assert store.search("Lima").results[0].time == "2026-05-30T09:00:00Z"


def test_entities_and_speakers_are_searchable(store):
    add_canonical(
        store, "a", {"role": "user", "content": "It moved.", "name": "ops", "entities": ["eu-west-2"]}
    )
    assert (
        store.search("eu-west-2").results[0].text
        == store.search("what did Ops say").results[0].text
        == "It moved."
    )


def test_a_date_in_the_question_prefers_that_time(store, monkeypatch):
    for month in (3, 6, 9):
        say(store, f"s{month}", f"We restarted the broker, ticket {month}.", day=f"2026-0{month}-10")
    monkeypatch.setenv("LATTICE_NOW", "2026-09-11T12:00:00Z")
    for words, ticket in (("in June", 6), ("on 2026-03-10", 3), ("yesterday", 9)):
        assert f"ticket {ticket}" in store.search(f"why did we restart the broker {words}").results[0].text


def test_an_overview_is_served_by_the_summary_tree(store, monkeypatch):
    for day, topic in (("02", "invoices"), ("09", "thumbnails"), ("11", "webhooks"), ("17", "fonts")):
        say(store, topic, f"Please repair the {topic}.", f"The {topic} are repaired.", day=f"2026-03-{day}")
    monkeypatch.setenv("LATTICE_NOW", "2026-03-18T12:00:00Z")
    answer = store.search("what did we work on last week", debug=True)
    assert {hit.time[:10] for hit in answer.results} == {"2026-03-09", "2026-03-11"}
    assert any(step.pruned for step in answer.trace.tree)
    assert store.search("what did we work on last week", channels=["bm25", "vector"]).abstained


def test_outputs_are_searched_only_if_the_messages_leave_room(store):
    say(store, "s1", *(f"The pipeline stalled on shard {n}." for n in range(12)))
    store.put("pipeline stalled: broker unreachable")
    assert store.search("why has the pipeline stalled", debug=True).trace.widening is None
    answer = store.search("pipeline broker unreachable", debug=True)
    assert answer.trace.widening and answer.results[0].kind == "artifact"


@pytest.mark.skipif(not find_spec("wordllama"), reason="needs the semantic extra")
def test_learned_vectors_find_a_paraphrase(store):
    say(store, "s1", *TALK, "My puppy chewed the sofa.")
    assert 7 not in lines(store, "dog couch", abstain=False)
    store.configure("search.embedder", "wordllama")
    assert lines(store, "dog couch", abstain=False)[0] == 7


@pytest.mark.parametrize(
    ("query", "line"), [("base64 encode", 1), ("s3", 2), ("oauth", 3), ("March 15", 4), ("src/config.py", 6)]
)
def test_digits_dates_and_longer_paths(store, query, line):
    texts = ["base64Encode", "s3Client", "OAuth2", "We launch on March 15."]
    say(
        store,
        "s1",
        *texts,
        "Restore src/config.py.bak over the src config, as the py files say.",
        "src/config.py",
    )
    assert lines(store, query)[0] == line


@pytest.mark.parametrize("phrase", [False, True])
def test_an_undated_correction_follows_what_it_corrects(store, phrase):
    first = {
        "role": "user",
        "content": "Database is MySQL",
        "fact_key": "db",
        "timestamp": "2026-05-01T09:00:00Z",
    }
    add_canonical(
        store, "a", first, {"role": "user", "content": "No, wait: database is Postgres", "fact_key": "db"}
    )
    assert "Postgres" in store.search("database is", phrase=phrase).results[0].text
