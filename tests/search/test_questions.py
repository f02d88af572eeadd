import pytest

from lattice.search.similar_words import nearest_words
from tests.support import claude_record, jsonl, say, tool_result, tool_use, write


def texts(store, query, **options):
    return [hit.text for hit in store.search(query, **options).results]


def test_prose_beats_output_that_has_the_same_words(store):
    for number in range(30):
        store.put(f"run {number}: thumbnail cache evicted")
    say(
        store,
        "s1",
        "Look at the memory use.",
        "Thumbnails are evicted early because the cache holds only 64.",
    )
    assert "holds only 64" in texts(store, "why is the thumbnail cache evicted")[0]


def test_the_turn_decides_between_equal_messages(store):
    say(store, "a", "Speed up the webhook sender.", "I set the timeout to 5 seconds.")
    say(store, "b", "Speed up the invoice export.", "I set the timeout to 9 seconds.")
    for topic, seconds in (("webhook", 5), ("invoice", 9)):
        replies = [text for text in texts(store, f"what timeout does the {topic} have") if "seconds" in text]
        assert f"{seconds} seconds" in replies[0]


def test_a_synonym_matches_but_the_word_itself_comes_first(store):
    say(store, "a", "Go on.", "The lockfile folder is gone.")
    say(store, "b", "Go ahead.", "The lockfile directory is gone.")
    say(store, "c", "Carry on.", "The lockfile symlink is gone.")
    found = store.search("lockfile directory", abstain=False).results
    assert [hit.text.split()[2] for hit in found] == ["directory", "folder", "symlink"]
    assert [found[1].text[start:end] for start, end in found[1].matches] == ["lockfile", "folder"]


@pytest.mark.parametrize("query", ["kuberneetess", "serializability"])
def test_the_vectors_join_word_forms_and_bad_typos(store, query):
    say(store, "s1", "The kubernetes job is idempotent, and we serialize its input.")
    assert texts(store, query, abstain=False)
    assert not texts(store, query, abstain=False, channels=["bm25", "tree"])


def test_short_words_that_look_alike_stay_apart():
    assert nearest_words("relay", ["relax", "relat"], is_known=True) == []
    assert nearest_words("config", ["configur", "confirm"], is_known=True) == ["configur"]


def test_what_i_said_is_the_request_and_not_a_bare_yes(store):
    request = "Never put emoji in the commit messages."
    say(store, "s1", request, "No emoji in commit messages from now on. Shall I amend the last?", "yes")
    assert texts(store, "what did I say about emoji in commit messages")[0] == request


def test_words_that_are_all_stored_but_never_together_are_no_evidence(store):
    for word in ("client", "certificate", "rotation", "schedule", "proxy", "expiry"):
        say(store, word, f"Look at the {word} once more.", "Done.")
    answer = store.search("what is the rotation schedule for the proxy client certificate expiry")
    assert answer.abstained and answer.results == [] and len(answer.nearest) == 3


def test_an_empty_store_says_how_to_fill_it(store):
    assert "add --all" in store.search("anything").warnings[0]


def test_an_empty_week_has_no_results(store, monkeypatch):
    say(store, "s1", "Did it work last week?", "It did not work.", day="2026-03-02")
    monkeypatch.setenv("LATTICE_NOW", "2026-09-10T12:00:00Z")
    answer = store.search("what did we work on last week")
    assert answer.abstained and not answer.results and not answer.nearest


@pytest.mark.parametrize("query", ["what did we do last week?", "what have we been working on"])
def test_an_overview_names_every_conversation_before_any_twice(store, monkeypatch, query):
    say(
        store,
        "long",
        *(f"Step {n} of moving the invoices to the new schema." for n in range(90)),
        day="2026-03-09",
    )
    for number in range(6):
        say(
            store,
            f"s{number}",
            "hi",
            "Hello.",
            f"Please repair the widget number {number}.",
            "Done.",
            day="2026-03-11",
        )
    monkeypatch.setenv("LATTICE_NOW", "2026-03-18T12:00:00Z")
    first, *others = store.search(query, limit=7).results
    assert first.text.startswith("Step 0 ")
    assert sorted(hit.text for hit in others) == [f"Please repair the widget number {n}." for n in range(6)]


def test_results_are_grouped_by_turn(store, home):
    turns = [
        ("user", "Why is the osprey job slow on Mondays?"),
        ("assistant", tool_use("t", "Bash", command="profile osprey")),
        ("user", tool_result("t", "ok")),
        ("assistant", "The osprey job rescans everything."),
        ("user", "Then give the osprey job an index."),
    ]
    store.add(
        write(home / "s1.jsonl", jsonl(*(claude_record("s1", n, *turn) for n, turn in enumerate(turns))))
    )
    groups = store.search("osprey").by_turn()
    assert sorted(sorted(hit.source.line for hit in group) for group in groups) == [[1, 2, 4], [5]]


def test_an_undone_turn_ranks_below_its_replacement_even_if_it_matches_better(store, home):
    turns = ["Which queue?", "Kafka or Redis.", "Use Kafka for the job queue.", "The job queue is on Kafka."]
    turns += ["Use Redis for the queue.", "The queue is on Redis."]
    records = [
        claude_record("s1", n, ("user", "assistant")[n % 2], text)
        | {"uuid": f"u{n}", "parentUuid": "u1" if n == 4 else f"u{n - 1}" if n else None}
        for n, text in enumerate(turns)
    ]
    store.add(write(home / "s1.jsonl", jsonl(*records)))
    found = store.search("job queue").results
    assert "Redis" in found[0].text and {hit.source.line for hit in found if hit.abandoned} == {3, 4}


def test_a_long_log_that_grows_can_undo_an_early_turn_and_bring_it_back(store, home):
    def record(number, parent, text):
        links = {"uuid": f"u{number}", "parentUuid": None if parent is None else f"u{parent}"}
        return claude_record("s1", number, ("user", "assistant")[number % 2], text) | links

    records = [record(0, None, "Which queue?"), record(1, 0, "Any."), record(2, 1, "Use the osprey queue.")]
    records += [record(n, n - 1, f"filler {n} " * 3000) for n in range(3, 40)]
    for more, is_undone in [([], False), ([record(40, 1, "No.")], True), ([record(42, 39, "Go on.")], False)]:
        records += more
        store.add(write(home / "s1.jsonl", jsonl(*records)))
        assert store.search("osprey").results[0].abandoned == is_undone


def test_the_branch_and_the_host_filter(store, home, monkeypatch):
    for branch in ("main", "spike"):
        monkeypatch.setenv("LATTICE_HOST", f"{branch}-box")
        record = claude_record(branch, 0, "user", f"heron on {branch}") | {"gitBranch": branch}
        store.add(write(home / f"{branch}.jsonl", jsonl(record)))
    assert texts(store, "heron", branch="spike") == ["heron on spike"]
    assert texts(store, "heron", host="main-box", phrase=True) == ["heron on main"]
    assert texts(store, "heron", branch="spike", host="main-box") == texts(store, "heron", file="a.py") == []
