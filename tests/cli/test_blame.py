import json

import pytest

from lattice.cli import output
from lattice.hosts.tool import ToolContext
from lattice.hosts.tools import MemoryBlame
from tests.blame.histories import History, wrote
from tests.cli.support import Result

IDS = r"\b[0-9a-f]{10}\b"
PROMPT = "Make the uploader wait longer after each failed attempt."
CODE = "def backoff(attempt):\n\treturn min(2**attempt, 30)\n"


@pytest.fixture(autouse=True)
def code(cli, store):
    history = History(store, store.path.parent)
    history.session(PROMPT, 1, wrote("a.py", CODE))
    history.commit(2, {"a.py": CODE + "by_hand = '\x1b[2J'\n"})


def test_each_line_stands_beside_its_conversation(cli):
    assert cli("blame a.py", hide=IDS) == Result(
        stdout=(
            "<hidden> 2026-03-01 Make the uploader wait longer after  1 │ def backoff(attempt):\n"
            "<hidden> 2026-03-01 each failed attempt.                 2 │     return min(2**attempt, 30)\n"
            f"{'':58} 3   by_hand = '\\x1b[2J'\n"
        )
    )


def test_a_narrow_terminal_has_the_prompt_above_its_lines(cli, monkeypatch):
    monkeypatch.setattr(output, "width", lambda: 50)
    assert cli("blame a.py -L 2,2", hide=IDS) == Result(
        stdout="<hidden> 2026-03-01 Make the uploader wait long…\n2 │     return min(2**attempt, 30)\n"
    )


@pytest.mark.parametrize(("span", "numbers"), [("2,9", [2, 3]), ("2", [2, 3]), (",2", [1, 2]), ("2,+1", [2])])
def test_a_range_of_lines(cli, span, numbers):
    assert [
        line["line"] for line in json.loads(cli(f"blame --json -L {span} a.py").stdout)["lines"]
    ] == numbers


def test_a_range_that_is_no_numbers(cli):
    assert cli("blame -L one a.py") == Result(
        stderr="error: -L takes line numbers, not 'one'.\nhint: Write it as -L 10,40.\n", status=2
    )


def test_an_agent_asks_the_same_and_sees_only_its_project(store, home):
    def prompts(project, **arguments):
        answer = MemoryBlame(**arguments).run(ToolContext(store=store, max_bytes=4096, project=project))
        return [turn.prompt.text for writer in answer.conversations for turn in writer.turns]

    here = store.path.parent
    assert prompts(None, path="a.py", line=2) == prompts(here, path="a.py") == [PROMPT]
    assert prompts(here, commit="HEAD") == [PROMPT]
    assert prompts(None, path="a.py", line=3) == prompts(home / "other", commit="HEAD") == []
