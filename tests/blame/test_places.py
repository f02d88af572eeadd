"""Which paths in logs are this checkout's files."""

import pytest

from tests.blame.histories import BACKOFF, BY_HAND, UPLOAD, History, wrote


@pytest.mark.parametrize(
    ("cwd", "path"),
    [
        ("/Users/dev/app", "/Users/dev/app/src/Retry.py"),
        ("/Users/dev/app/src", "Retry.py"),
        ("/Users/dev", "app/docs/../src/Retry.py"),
        ("C:\\work\\app", "c:\\Work\\app\\SRC\\retry.py"),
        ("C:\\work\\app", "src\\Retry.py"),
        ("{root}", "{root}/.claude/worktrees/gone/src/Retry.py"),
        ("{root}/trees/gone", "src/Retry.py"),
    ],
)
def test_other_machines_and_deleted_worktrees(code, cwd, path):
    code.session("agent", 1, wrote(path.format(root=code.root), BACKOFF), cwd=cwd.format(root=code.root))
    code.commit(2, {"src/Retry.py": BACKOFF})
    assert code.why() == {"agent": 3}


def test_from_a_worktree_and_a_subfolder(code, home):
    code.session("agent", 1, wrote("src/a.py", BACKOFF))
    code.commit(2, {"src/a.py": BACKOFF})
    code.git("worktree", "add", "-q", home / "linked")
    blamed = code.store.blame("a.py", folder=home / "linked/src")
    assert (blamed.path, [line.prompt for line in blamed.lines]) == ("src/a.py", ["agent"] * 3)


@pytest.mark.parametrize("root", ["{root}", "/Users/dev/app"])
@pytest.mark.parametrize("inside", ["", "/vendor"])
def test_a_file_of_the_same_name_in_a_subfolder(code, root, inside):
    root = root.format(root=code.root)
    code.session("agent", 1, wrote(f"{root}/vendor/a.py", BACKOFF), cwd=root + inside)
    code.commit(2, {"vendor/a.py": BACKOFF, "a.py": BACKOFF})
    assert (code.prompts("vendor/a.py"), code.prompts("a.py")) == (["agent"] * 3, [None] * 3)


def test_another_project_on_another_machine(code):
    files = [wrote("a.py", BACKOFF), wrote("billing/tax.py", UPLOAD), wrote("billing/vat.py", UPLOAD)]
    code.session("other", 1, *files, cwd="/Users/dev/billing")
    code.commit(2, {"a.py": BACKOFF})
    assert code.why() == {}


def test_another_project_but_not_another_clone_on_this_machine(code, home):
    other = History(code.store, home / "other")
    other.commit(0, {"other.py": UPLOAD})
    code.commit(0, {"b.py": BY_HAND})
    code.git("clone", "-q", code.root, home / "clone")
    code.session("other", 1, wrote("a.py", BACKOFF), cwd=other.root)
    code.session("clone", 1, wrote("a.py", UPLOAD), cwd=home / "clone")
    code.commit(2, {"a.py": BACKOFF + UPLOAD})
    assert code.why() == {"clone": 5}


def test_this_checkouts_own_session_comes_before_a_strangers(code):
    code.session("own", 1, wrote("a.py", BACKOFF))
    code.session("stranger", 2, wrote("a.py", BACKOFF), cwd="/Users/dev/billing")
    code.commit(3, {"a.py": BACKOFF})
    assert code.why() == {"own": 3}
