import json
import subprocess

import pytest
from markdown_it import MarkdownIt

from tests.blame.histories import BACKOFF, BY_HAND, History, wrote
from tests.cli.support import Result
from tests.support import ROOT

IDS = r"\b[0-9a-f]{10}\b"


@pytest.fixture
def code(cli, store):
    return History(store, store.path.parent)


def test_a_commit_is_explained_with_its_prompt_and_reply(cli, code):
    code.session("Add a backoff.", 1, wrote("a.py", BACKOFF), ("said", "Delays now double."))
    code.commit(2, {"a.py": BACKOFF + BY_HAND})
    assert cli("why", hide=IDS) == Result(
        stdout=(
            "1 conversation wrote 3 of the 4 lines added by <hidden>.\n\n"
            "### 3 lines by claude, conversation <hidden>\n\n"
            "    a.py\n\n"
            "Prompt <hidden>, 2026-03-01 03:00:\n\n"
            "    Add a backoff.\n\n"
            "Reply <hidden>, 2026-03-01 03:00:\n\n"
            "    Delays now double.\n"
        )
    )
    answer = json.loads(cli("why --json").stdout)
    assert (answer["commit"], answer["conversations"][0]["lines"]) == (code.git("rev-parse", "HEAD"), 3)
    assert cli("why a.py:4") == Result(
        stderr="No stored conversation wrote this line. `lattice add --all` imports new logs.\n", status=1
    )
    assert cli("why HEAD..HEAD") == Result(stderr="There are no commits in that range.\n", status=1)


@pytest.mark.posix("< in a file's name")
def test_stored_text_stays_text_in_a_pull_request(cli, code):
    markup = "```\n# Heading\r@everyone <img src=x> [link](http://example.com)\x1b[2J\n\n" + "word " * 400
    code.commit(0, {"b.py": BY_HAND})
    code.session("s", 1, markup, wrote("<b>@all.py", BACKOFF), ("said", markup))
    code.commit(2, {"<b>@all.py": BACKOFF})
    for line in ("why HEAD~1..HEAD", "why --full"):
        printed = cli(line).stdout
        blocks = MarkdownIt().parse(printed)
        assert [block for block in blocks if "@" in block.content and block.type != "code_block"] == []
        assert (printed.count("@everyone <img src=x>") >= 2, "\x1b" in printed) == (True, False)
        assert ("…" in printed) == ("--full" not in line)


@pytest.mark.posix("a POSIX shell")
def test_the_sample_history(cli, store):
    store.add(ROOT / "examples/logs")
    subprocess.run([ROOT / "examples/make-history", store.path.parent], check=True)
    assert "never wait more than half a minute" in cli("why uploader/retry.py:7").stdout
    assert cli("why main..HEAD").stdout.startswith(
        "1 conversation wrote 1 of the 6 lines added by 2 commits."
    )
