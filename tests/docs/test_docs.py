"""The docs must be true: their examples run, their links lead somewhere, and the reference is current."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from lattice.cli.main import COMMANDS
from tests.docs.reference import PAGE, contexts, reference
from tests.support import PROGRAMS, ROOT, lattice

PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *sorted((ROOT / "docs").glob("*.md"))]
SETS_UP_THE_CHECKOUT = ("examples/try", "tests/run")  # CI runs these two itself.


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture
def project(store, monkeypatch):
    """A project with the sample logs in its store, and this Python's programs on the PATH."""
    store.add(shutil.copytree(ROOT / "examples", store.path.parent / "examples") / "logs")
    monkeypatch.setenv("PATH", f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}")
    return store


def run(*command):
    if re.search(r"lattice (why|blame)", command[-1]):
        subprocess.run(["examples/make-history", "."], check=True)
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "(?:sh|python)")], ids=lambda page: page.name)
@pytest.mark.posix("a POSIX shell")
def test_a_pages_examples_run(page, project):
    if script := "".join(b for b in blocks(page, "sh") if not b.startswith(SETS_UP_THE_CHECKOUT)):
        run("sh", "-ec", script)
    for program in blocks(page, "python"):
        run(sys.executable, "-c", program)


# `web` runs until Ctrl-C, and `fetch-model` needs the network.
@pytest.mark.parametrize("name", [name for name in COMMANDS if name not in ("web", "fetch-model")])
@pytest.mark.posix("a POSIX shell")
def test_a_commands_example_runs(name, project):
    command = next(context.command for context in contexts() if context.command_path == f"lattice {name}")
    example = re.search(r"Examples?:\n(.*)", command.help, re.S)[1]
    subprocess.run(["git", "init", "-q", "--bare", "../hub.git"], check=True)
    project.add_remote("origin", "../hub.git")
    project.push()
    assert f"lattice {name}" in example
    run("sh", "-ec", example)


@pytest.mark.posix("a POSIX shell")
def test_the_readme_shows_real_output(project, home):
    subprocess.run(["examples/make-history", "."], check=True)
    examples = blocks(ROOT / "README.md", "console")[0].split("$ lattice ")[1:]
    assert [example.split()[0] for example in examples] == ["search", "why", "resume"]
    for example in examples:
        command, shown = example.rstrip().split("\n", 1)
        printed = lattice(*shlex.split(command)).stdout.decode().rstrip()
        printed = printed.replace(str(home), "/home/you").replace(
            re.sub(r"[\W_]", "-", str(home)), "-home-you"
        )
        if shown.endswith("..."):
            printed = printed[: len(shown.removesuffix("..."))] + "..."
        assert printed == shown


def test_the_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "Run `python -m tests.docs.reference`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if page.name not in readme] == []
