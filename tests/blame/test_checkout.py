"""The code's repository is only read, and what cannot be read is explained."""

import pytest

from lattice import LatticeError
from tests.blame.histories import BACKOFF, BY_HAND, UPLOAD, wrote
from tests.support import write


def files_in(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.posix("symbolic links")
def test_nothing_is_changed_and_nothing_that_the_repository_names_is_run(code, home):
    code.session("agent", 1, wrote("a.py", BACKOFF + UPLOAD))
    code.commit(2, {"a.py": BACKOFF + UPLOAD, ".gitattributes": "* diff=own filter=own\n"})
    code.commit(3, {"a.py": BACKOFF, "b.py": UPLOAD})
    program = write(home / "program", f"#!/bin/sh\ntouch {home}/ran\n")
    program.chmod(0o755)
    settings = ["core.fsmonitor", "core.pager", "diff.external", "diff.own.textconv", "diff.own.command"]
    for name in [*settings, "filter.own.clean", "filter.own.smudge", "filter.own.process", "gpg.program"]:
        code.git("config", name, program)
    code.git("config", "blame.ignoreRevsFile", "missing")
    code.git("config", "log.showSignature", "true")
    code.git("config", "color.ui", "always")
    (code.root / ".git/hooks/post-index-change").symlink_to(program)
    write(code.root / "b.py", UPLOAD + BY_HAND)
    before = files_in(code.root / ".git")
    assert code.why("HEAD~1") == {"agent": 8}
    assert [line.prompt for line in code.store.blame("b.py", tracked_only=True).lines] == ["agent"] * 5 + [
        None
    ]
    assert files_in(code.root / ".git") == before
    assert not (home / "ran").exists()


def test_a_partial_clone_fetches_nothing(code, home):
    code.commit(1, {"a.py": BACKOFF})
    code.commit(2, {"a.py": UPLOAD})
    code.git("config", "uploadpack.allowFilter", "true")
    code.git("clone", "-q", "--filter=blob:none", code.root.as_uri(), home / "partial")
    before = files_in(home / "partial/.git")
    with pytest.raises(LatticeError, match="partial clone"):
        code.store.why(folder=home / "partial")
    assert files_in(home / "partial/.git") == before


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("nonsense", "no commit or file"),
        ("--output=x", "no commit or file"),
        ("main..nonsense", "'nonsense' is no commit"),
        ("HEAD\nHEAD", "no commit or file"),
        ("HEAD^{tree}", "no commit or file"),
        ("missing.py:1", "no file missing.py"),
        ("src:1", "is a folder"),
        ("logo.png:1", "is binary"),
        ("src/a.py:4", "has only 3 lines"),
        ("src/a.py:0", "count from 1"),
    ],
)
def test_what_cannot_be_answered_is_explained(code, target, cause):
    code.commit(1, {"src/a.py": BACKOFF, "logo.png": b"\x89PNG\0"})
    with pytest.raises(LatticeError, match=cause):
        code.store.why(target)


def test_outside_a_checkout_and_before_the_first_commit(code, home):
    with pytest.raises(LatticeError, match="not in a git checkout"):
        code.store.why(folder=home)
    with pytest.raises(LatticeError, match="no commits yet"):
        code.store.why()


def test_binary_and_empty_files_add_no_lines(code):
    code.session("agent", 1, wrote("a.py", BACKOFF))
    code.commit(2, {"a.py": BACKOFF, "logo.png": b"\x89PNG\0\n", "empty": ""})
    code.git("tag", "-am", "Release", "v1")
    assert (code.store.why("v1").lines, code.why("v1"), code.prompts("empty")) == (3, {"agent": 3}, [])


@pytest.mark.parametrize(
    "path", ["untracked.py", "../outside.py", "link.py", ".git/config", "src", "*.py", ""]
)
@pytest.mark.posix("symbolic links")
def test_only_tracked_files_can_be_asked_for(code, home, path):
    write(code.root / "untracked.py", BY_HAND)
    (code.root / "link.py").symlink_to(write(home / "outside.py", BY_HAND))
    code.git("add", "link.py")
    code.commit(1, {"src/a.py": BACKOFF})
    assert code.store.tracked_files(code.root / "src") == ["src/a.py"]
    with pytest.raises(LatticeError, match="tracks no file"):
        code.store.blame(path, tracked_only=True)
