"""Which edit a line is given to, and when it is given to none."""

import pytest

from tests.blame.histories import BACKOFF, BY_HAND, UPLOAD, edited, ran, session_records, wrote

CASE = """def test_{0}(client):
    client.login("admin@example.com")
    response = client.get("/{0}/everything?page=1")
    assert response.status_code == 200
"""


def test_context_that_an_edit_repeats_stays_with_its_writer(code):
    changed = BACKOFF.replace("random.uniform(0, delay)", "delay / 2 + random.uniform(0, delay / 2)")
    code.session("first", 1, wrote("a.py", BACKOFF))
    code.session("second", 2, edited("a.py", BACKOFF, changed))
    code.commit(3, {"a.py": changed + BY_HAND})
    assert code.prompts("a.py") == ["first", "first", "second", None]
    assert code.why() == {"first": 2, "second": 1}


def test_writing_a_file_again_takes_only_the_new_lines(code):
    code.session("first", 1, wrote("a.py", BACKOFF))
    code.session("second", 2, ran(f"cat > a.py <<'EOF'\n{BACKOFF}\n{UPLOAD}EOF"))
    code.commit(3, {"a.py": f"{BACKOFF}\n{UPLOAD}"})
    assert code.prompts("a.py") == ["first"] * 3 + ["second"] * 6


def test_a_file_that_was_thrown_away_and_created_again_is_the_later_sessions(code):
    code.session("discarded", 1, wrote("a.py", BACKOFF))
    code.session("kept", 2, wrote("a.py", BACKOFF))
    code.commit(3, {"a.py": BACKOFF})
    assert code.why() == {"kept": 3}


def test_common_lines_go_with_their_neighbours(code):
    check = "\tif err != nil {\n\t\treturn err\n\t}\n"
    agents, persons = (
        f"\terr := gateway.Upload(bucket, name)\n{check}",
        f"\terr = journal.Flush(true)\n{check}",
    )
    code.session("agent", 1, wrote("a.go", agents))
    code.commit(2, {"a.go": persons + agents})
    assert code.prompts("a.go") == [None] * 4 + ["agent"] * 4


def test_a_line_that_a_person_then_changed_is_no_ones(code):
    code.session("agent", 1, wrote("a.py", BACKOFF))
    code.commit(2, {"a.py": BACKOFF.replace("(0, delay)", "(0, delay) + 1")})
    assert code.prompts("a.py") == ["agent", "agent", None]


def test_short_edits_and_parts_of_lines(code):
    before = "DELAY = 2\nconnect(host, timeout=short, retries=4)\nclose(host, timeout=short)\n"
    code.commit(0, {"a.py": before})
    code.session("whole", 1, edited("a.py", "DELAY = 2", "DELAY = 30"))
    code.session("parts", 2, edited("a.py", "=short", "=patient"))
    code.commit(3, {"a.py": before.replace("= 2", "= 30").replace("=short", "=patient")})
    assert code.prompts("a.py") == ["whole", "parts", "parts"]


@pytest.mark.parametrize(
    "command",
    [
        "sed -i 's/BASE_DELAY/FIRST_DELAY/g' a.py",
        "grep -rl BASE_DELAY . | xargs sed -i '' 's|BASE_DELAY|FIRST_DELAY|'",
        "python3 - <<'E'\ns = open('a.py').read()\nopen('a.py', 'w').write(s.replace('BASE', 'FIRST'))\nE",
    ],
)
def test_a_replacement_by_a_script(code, command):
    code.commit(0, {"a.py": BACKOFF})
    code.session("rename", 1, ran(command))
    code.commit(2, {"a.py": BACKOFF.replace("BASE_", "FIRST_") + "FIRST_DELAY_SECONDS = 0.25\n"})
    assert code.prompts("a.py") == [None, "rename", None, None]
    assert code.why() == {"rename": 1}


def test_boilerplate_that_an_older_session_also_wrote(code):
    code.session("older", 1, wrote("t.py", CASE.format("orders")))
    code.commit(2, {"t.py": CASE.format("orders")})
    code.commit(30, {"t.py": CASE.format("orders") + CASE.format("users")})
    assert (code.why(), code.prompts("t.py")) == ({}, ["older"] * 4 + [None] * 4)
    code.commit(31, {"t.py": BY_HAND})
    code.commit(32, {"t.py": BY_HAND + CASE.format("carts")})
    assert code.why() == {}
    assert code.prompts("t.py") == [None] * 5


def test_failed_unanswered_and_later_edits_wrote_nothing(code):
    code.session("failed", 1, wrote("a.py", BACKOFF, "error: refused"))
    code.add("unanswered", session_records("unanswered", 1, code.root, "go", wrote("a.py", BACKOFF))[:-1])
    code.session("later", 9, wrote("a.py", BACKOFF))
    code.commit(2, {"a.py": BACKOFF})
    assert code.prompts("a.py") == [None] * 3


def test_a_rewound_edit_yields_to_the_one_that_stands(code):
    first, rest = BACKOFF.split("\n", 1)
    steps = ["hello", ("said", "Hello."), "rewound", wrote("a.py", BACKOFF), "again"]
    records = session_records("s", 1, code.root, *steps, wrote("a.py", first), edited("a.py", first, BACKOFF))
    records[5]["parentUuid"] = records[1]["uuid"]
    code.add("s", records)
    code.commit(2, {"a.py": f"{first}\n{rest}"})
    assert code.prompts("a.py") == ["again"] * 3


def test_a_resumed_copy_of_a_session_is_not_a_second_writer(code):
    original = session_records("original", 1, code.root, "original", wrote("a.py", BACKOFF))
    later = session_records("copy", 2, code.root, "more")
    code.add("copy", [record | {"sessionId": "copy"} for record in original] + later)
    code.add("original", original)
    code.commit(3, {"a.py": BACKOFF})
    [writer] = code.store.why().conversations
    assert [source.endswith("original.jsonl") for source in code.store.show(writer.id).sources] == [True]


def test_a_commit_that_only_removes_names_who_removed(code):
    code.commit(0, {"a.py": BACKOFF + UPLOAD})
    code.session("tidy", 1, edited("a.py", UPLOAD, ""))
    code.commit(2, {"a.py": BACKOFF})
    assert [(each.title, each.lines, each.removed) for each in code.store.why().conversations] == [
        ("tidy", 0, 5)
    ]


def test_what_was_forgotten_is_never_blamed(code):
    code.session("secret", 1, wrote("a.py", BACKOFF))
    code.commit(2, {"a.py": BACKOFF})
    code.store.forget(code.store.why().conversations[0].id)
    assert (code.why(), code.prompts("a.py")) == ({}, [None] * 3)


@pytest.mark.parametrize("by_hand", ["", "import re\n"])
def test_a_short_line_of_a_new_file_stays_with_its_writer_when_the_next_is_edited(code, by_hand):
    first = wrote("a.py", "def retry():\n    return 1\n")
    code.session("create", 1, first, "change it", edited("a.py", "return 1", "return backoff(3)"))
    code.commit(2, {"a.py": "def retry():\n    return backoff(3)\n" + by_hand})
    assert code.prompts("a.py") == ["create", "change it", *([None] if by_hand else [])]
