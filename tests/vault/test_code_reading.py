"""Source and diffs that were asked for through the shell reach the model whole. Logs do not."""

import pytest

from lattice.vault.code_reading import is_code_to_read
from tests.support import long_output

SOURCE = "".join(f"def step_{n}(order):\n    return order.total + {n}\n\n" for n in range(400))
PROSE = "A paragraph of the manual says how the thing works.\n" * 400
DIFF = "diff --git a/a.py b/a.py\n@@ -0,0 +1,1200 @@\n" + "".join(f"+{line}\n" for line in SOURCE.split("\n"))
LOG = long_output("api", lines=500)


def is_spared(command, output, agent="claude"):
    return is_code_to_read(output.encode(), {"command": command}, agent)


@pytest.mark.parametrize(
    "command",
    [
        "git -C ../app --no-pager diff main...HEAD -- docs",
        "git log -p -3 | head -600",
        "git blame README.md",
        "gh pr diff 12 2>&1",
        "cd 'my app' && sed -n '1,400p;500q' guide.md",
        "nl -ba guide.md | sed -n 1,400p",
        "rg -n 'retry|backoff' docs",
        'for f in docs/*.md; do echo "== $f"; cat "$f"; done',
        "git ls-files docs | xargs -n 1 cat",
        "find docs -name '*.md' -exec cat {} \\;",
        "bash -lc 'head -400 guide.md'",
        "# the manual\nGIT_PAGER=cat git show HEAD:guide.md\ngit status --short",
        "lattice run -- cat README.txt",
    ],
)
def test_reading_is_spared(command):
    assert is_spared(command, PROSE)


@pytest.mark.parametrize(
    "command",
    [
        "make 2>&1 | tail -500",
        "pytest | grep -v PASSED | cat",
        "cat build.log",
        "cat build_output",
        "tail -500 /tmp/out.txt",
        "make > result 2>&1; cat result",
        "git diff --stat && npm test",
        "git log --oneline",
        "gh run view 12 --log",
        "cat <<'END' | python\nprint(1)\nEND",
        "echo 'cat a.py' | sh",
    ],
)
def test_logs_are_not(command):
    assert not is_spared(command, LOG)


def test_where_the_command_leaves_doubt_the_output_decides():
    assert is_spared("go vet ./... && cat steps.py", SOURCE)
    assert is_spared("./review-changes", DIFF)
    assert not is_spared("python generate.py", SOURCE)


def test_only_as_much_as_the_host_shows(monkeypatch):
    assert not is_spared("cat a.py", SOURCE * 2)
    assert is_spared("cat a.py", SOURCE * 2, "pi") and not is_spared("cat a.py", SOURCE * 4, "pi")
    assert is_spared("cat a.md", "日本語\n" * 7000)
    monkeypatch.setenv("BASH_MAX_OUTPUT_LENGTH", "100000")
    assert is_spared("cat a.py", SOURCE * 4)


def test_spared_code_is_still_archived(store):
    result = store.put(SOURCE, tool="Bash", arguments={"command": "cat steps.py"})
    assert (result.content, store.raw(result.observation)) == (SOURCE, SOURCE.encode())
