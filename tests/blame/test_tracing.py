"""Lines keep their writer through whatever happens to a history."""

import pytest

from tests.blame.histories import BACKOFF, BY_HAND, UPLOAD, History, edited, wrote
from tests.support import write

LONG = """# Retries are spread out so that workers do not all come back at the same instant after a restart.
response = gateway.put(bucket, path.name, stream, headers={'if-none-match': '*'})
total = first_part_of_the_sum + second_part_of_the_sum
"""
WRAPPED = """# Retries are spread out so that workers do not all
# come back at the same instant after a restart.
response = gateway.put(
    bucket,
    path.name,
    stream,
    headers={"if-none-match": "*"},
)
total = (
    first_part_of_the_sum
    + second_part_of_the_sum
)
"""


@pytest.mark.parametrize(("written", "formatted"), [(LONG, WRAPPED), (WRAPPED, LONG)])
@pytest.mark.parametrize("when", ["before the commit", "in a later commit", "uncommitted"])
def test_a_formatter_that_rewraps_lines(code, written, formatted, when):
    code.session("agent", 1, wrote("a.py", written))
    code.commit(2, {"a.py": BY_HAND + (formatted if when == "before the commit" else written)})
    if when == "in a later commit":
        code.commit(50, {"a.py": BY_HAND + formatted})
        assert code.why() == {}
    write(code.root / "a.py", BY_HAND + formatted)
    assert code.prompts("a.py") == [None] + ["agent"] * formatted.count("\n")
    assert [code.why(f"a.py:{line}") for line in (3, formatted.count("\n") + 1)] == [{"agent": 1}] * 2


def test_line_endings_and_a_byte_order_mark(code):
    code.session("agent", 1, wrote("a.py", BACKOFF))
    code.commit(2, {"a.py": "\ufeff" + BACKOFF.replace("\n", "\r\n")})
    assert code.store.blame("a.py").lines[0].text == BACKOFF.split("\n")[0]
    assert code.why() == {"agent": 3}
    write(code.root / "a.py", BACKOFF.rstrip())
    assert code.prompts("a.py") == ["agent"] * 3


@pytest.mark.parametrize(
    "name",
    [
        "src/b.py",
        pytest.param('odd "name"\t.py', marks=pytest.mark.posix("quotes in a file's name")),
        "naïve file.py",
        "-b.py",
        "[b].py",
    ],
)
def test_renames(code, name):
    code.session("first", 1, wrote("a.py", BACKOFF))
    code.commit(2, {"a.py": BACKOFF})
    code.commit(3, {"a.py": None, name: BACKOFF})
    assert code.why() == {}
    code.session("second", 4, edited(name, "", UPLOAD))
    code.commit(5, {name: BACKOFF + UPLOAD})
    assert code.prompts(name) == ["first"] * 3 + ["second"] * 5
    assert code.why() == {"second": 5}


def test_a_rename_before_the_first_commit(code):
    code.session("agent", 1, wrote("draft.py", UPLOAD))
    code.commit(2, {"final.py": UPLOAD})
    assert (code.why(), code.prompts("final.py")) == ({"agent": 5}, ["agent"] * 5)
    assert code.why("final.py:2") == {"agent": 1}


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_move_between_files_but_not_a_copy(code, is_committed):
    code.session("agent", 1, wrote("a.py", BACKOFF + UPLOAD))
    code.commit(2, {"a.py": BACKOFF + UPLOAD, "b.py": BY_HAND})
    files = {"a.py": UPLOAD, "b.py": BY_HAND + BACKOFF, "copy.py": UPLOAD}
    for path, content in files.items():
        write(code.root / path, content)
    if is_committed:
        code.commit(30, files)
    assert code.prompts("b.py") == [None] + ["agent"] * 3
    assert code.prompts("copy.py") == [None] * 5


def test_a_move_within_a_file(code):
    code.session("agent", 1, wrote("a.py", BACKOFF))
    code.commit(2, {"a.py": BACKOFF + UPLOAD})
    code.commit(30, {"a.py": UPLOAD + BACKOFF})
    assert code.prompts("a.py") == [None] * 5 + ["agent"] * 3


@pytest.fixture
def branch(code):
    """Two sessions work on a branch, and then a person changes the same file on main."""
    middle = "".join(f"setting_{number} = {number}\n" for number in range(9))
    code.commit(0, {"a.py": middle})
    code.git("switch", "-qc", "topic")
    code.session("first", 1, edited("a.py", "", BACKOFF))
    code.commit(2, {"a.py": middle + BACKOFF})
    code.session("second", 3, edited("a.py", "", UPLOAD))
    code.commit(4, {"a.py": middle + BACKOFF + UPLOAD})
    code.git("switch", "-q", "main")
    code.commit(20, {"a.py": BY_HAND + middle})
    return [None] * 10 + ["first"] * 3 + ["second"] * 5


def test_a_squash(code, branch):
    code.git("merge", "--squash", "topic")
    code.git("commit", "-qm", "Squash", hour=40)
    assert code.prompts("a.py") == branch
    assert list(code.why().items()) == [("second", 5), ("first", 3)]


def test_a_rebase(code, branch):
    code.git("rebase", "main", "topic", hour=40)
    assert code.prompts("a.py") == branch
    assert code.why() == {"second": 5}
    assert code.why("main..HEAD") == code.why("main...") == {"second": 5, "first": 3}


def test_a_merge_stands_for_the_commits_that_it_brings(code, branch):
    code.git("merge", "topic", hour=40)
    assert code.prompts("a.py") == branch
    assert code.why() == {"second": 5, "first": 3}


def test_an_amend(code):
    code.session("first", 1, wrote("a.py", BACKOFF))
    code.commit(2, {"a.py": BACKOFF})
    code.session("second", 3, edited("a.py", "", UPLOAD))
    code.commit(2, {"a.py": BACKOFF + UPLOAD}, "--amend", committed=4)
    assert code.why() == {"first": 3, "second": 5}


def test_one_edit_committed_in_two_parts(code):
    code.session("agent", 1, wrote("a.py", BACKOFF + UPLOAD))
    code.commit(2, {"a.py": BACKOFF})
    code.commit(3, {"a.py": BACKOFF + UPLOAD})
    assert code.why() == {"agent": 5}


def test_lines_that_are_not_committed(code):
    code.session("first", 1, wrote("a.py", BACKOFF))
    write(code.root / "a.py", BACKOFF)
    assert code.prompts("a.py") == ["first"] * 3
    code.commit(2, {"a.py": BACKOFF})
    code.session("second", 3, edited("a.py", "", UPLOAD))
    write(code.root / "a.py", UPLOAD + BY_HAND + BACKOFF)
    assert code.prompts("a.py") == ["second"] * 5 + [None] + ["first"] * 3
    assert (code.why("a.py:7"), code.why("a.py:5-7"), code.why("a.py:6")) == (
        {"first": 1},
        {"first": 1, "second": 1},
        {},
    )


def test_a_shallow_clone(code, home):
    code.session("agent", 1, wrote("a.py", BACKOFF))
    code.commit(2, {"a.py": BACKOFF})
    code.commit(3, {"b.py": BY_HAND})
    code.git("clone", "-q", "--depth=1", code.root.as_uri(), home / "shallow")
    shallow = History(code.store, home / "shallow")
    answer = code.store.why(folder=shallow.root)
    assert (answer.conversations, "shallow" in answer.warnings[0]) == ([], True)
    assert shallow.prompts("a.py") == ["agent"] * 3
    assert "shallow" in code.store.blame("a.py", folder=shallow.root).warnings[0]
