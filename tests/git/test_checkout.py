"""A store beside the user's code: git must neither trip over it, commit it nor delete it."""

import os
import subprocess

import pytest

from lattice import Store
from lattice.errors import InvalidArgument
from lattice.git import checkout
from lattice.store import folders, location
from tests.support import lattice, say


def code_git(folder, *arguments):
    command = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.com", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_git_leaves_alone(store, root):
    code_git(root, "add", "-A")
    assert ".lattice" not in code_git(root, "status", "--short")
    code_git(root, "clean", "-xdf")
    assert store.verify().ok and len(store.ls()) == 1


@pytest.mark.parametrize("levels_up", [0, 1])
def test_git_init_may_come_after_lattice_init(home, levels_up):
    with Store.init(home / "code/app") as store:
        say(store, "s1", "Start the project.")
        code_git(store.path.parents[levels_up], "init")
        assert_git_leaves_alone(store, store.path.parents[levels_up])


@pytest.mark.parametrize("written", ["before git init", "after git init"])
def test_an_unprotected_store_is_protected_when_next_written(store, written):
    project = store.path.parent
    (project / ".gitignore").write_text("build")
    if written == "after git init":
        code_git(project, "init")
    say(store, "s1", "Start the project.")
    code_git(project, "init")
    assert_git_leaves_alone(store, project)
    assert (project / ".gitignore").read_text().splitlines()[0] == "build"


def test_no_gitignore_is_made_in_a_checkout_or_the_home(home):
    code_git(home, "init", "app")
    for folder in (home / "app", home):
        Store.init(folder).close()
        assert not (folder / ".gitignore").exists()


def test_a_worktree_leads_to_its_main_checkout_and_its_store(home):
    main, fix = home / "main", home / "fix"
    code_git(home, "init", main)
    code_git(main, "commit", "--allow-empty", "-m", "Start")
    code_git(main, "worktree", "add", fix)
    Store.init(main / "app").close()
    assert checkout.checkout_root(fix / "app") == fix and checkout.linked_worktrees(main) == [fix]
    assert (checkout.main_checkout(fix), checkout.main_checkout(main)) == (main, None)
    assert location.find_store(fix / "app/src") == main / "app/.lattice"
    assert location.hidden_by(fix / "app/.lattice") == main / "app/.lattice"


def test_init_says_when_it_hides_a_store(store, home):
    assert str(store.path).encode() in lattice("init", "docs").stderr
    Store.init(home).close()
    assert lattice("init").stderr == b""


@pytest.mark.linux("file names that are not UTF-8")
def test_a_folder_named_in_latin_1_gets_no_store(home):
    project = home / os.fsdecode(b"caf\xe9")
    project.mkdir()
    with pytest.raises(InvalidArgument, match=r"caf\\xe9.* not valid UTF-8"):
        Store.init(project)
    assert not list(project.iterdir())


def test_a_cut_entry_in_the_list_of_folders_does_not_name_a_parent(store, home):
    listed = store.path / location.FOLDERS_FILE
    listed.write_bytes(listed.read_bytes().partition(b"project")[0])
    folders.note_project(store.path)
    assert folders.store_folders(store.path) == [home / "project"]
