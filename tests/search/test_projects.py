"""Reading that is confined to one project."""

import json
import subprocess

import msgspec
import pytest

from lattice import NameNotFound, Store
from lattice.cache.scope import ExactFolder
from tests.support import claude_record, has, jsonl, tool_result, write


@pytest.fixture
def store(home):
    with Store.init(home) as created:
        yield created


def say_in(store, folder, session, *texts):
    records = [
        claude_record(session, n, "assistant" if n % 2 else "user", text) | {"cwd": str(folder)}
        for n, text in enumerate(texts)
    ]
    path = write(store.path.parent / "logs" / f"{session}.jsonl", jsonl(*records))
    store.add(path)
    return next(listed.id for listed in store.ls() if str(path) in listed.sources)


def test_a_project_has_its_folder_its_subfolders_and_its_worktrees(store, home):
    shop = home / "shop"
    git = ["git", "-C", shop, "-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    shop.mkdir()
    for arguments in (["init"], ["commit", "--allow-empty", "-m", "Start"], ["worktree", "add", "../fix"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    for number, folder in enumerate(["shop", "shop/api", "fix", "shop-two", "."]):
        say_in(store, home / folder, f"s{number}", f"heron in {folder}")
    found = store.search("heron", project=shop).results
    assert {result.text for result in found} == {"heron in shop", "heron in shop/api", "heron in fix"}
    assert len(store.ls(project=shop)) == store.status(project=shop).conversations == 3
    assert [listed.title for listed in store.ls(project=ExactFolder(home))] == ["heron in ."]
    assert len(store.search("heron").results) == 5


def test_a_name_from_another_project_is_not_found(store, home):
    say_in(store, home / "shop", "s1", "the heron")
    other = say_in(store, home / "bank", "s2", "the walrus")
    put = store.put("walrus output", session="s2")
    record = store.show(f"{other}:1").id
    for name in (other, f"{other}:1", record, put.artifact, put.observation, "HEAD"):
        assert store.show(name)
        with pytest.raises(NameNotFound):
            store.show(name, project=home / "shop")
    with pytest.raises(NameNotFound):
        store.search("walrus", conversation=other, project=home / "shop")


@pytest.mark.parametrize("query", ["shared words", "walrus", "walrsu", "what did we work on on 2026-03-01"])
def test_an_answer_and_its_trace_say_nothing_of_another_project(store, home, query):
    other = say_in(store, home / "bank", "bank", "shared words", "walruses and a walrus")
    say_in(store, home / "shop", "shop", "shared words", "the heron")
    bundle = store.search(query, project=home / "shop", debug=True, abstain=False)
    reply = msgspec.json.encode(bundle).decode()
    assert not [word for word in (other[:10], "bank", "walruses") if word in reply]
    assert all(result.occurrences == 1 for result in bundle.results)
    assert bool(bundle.results) == (not query.startswith("wal"))


def test_an_overview_finds_a_quiet_project_among_busy_ones(store, home):
    for number in range(30):
        say_in(
            store, home / "bank", f"b{number}", f"audit ledger number {number} " * 9, f"ledger {number} done"
        )
    say_in(store, home / "shop", "shop", "paint the heron")
    found = store.search("what did we work on on 2026-03-01", project=home / "shop").results
    assert [result.text for result in found] == ["paint the heron"]


def test_a_result_belongs_where_it_was_made_until_its_log_says_otherwise(store, home):
    shop, bank = home / "shop", home / "bank"
    put = store.put("the osprey failed", session="s1", cwd=shop)
    assert store.show(put.observation, project=shop).text == "the osprey failed"
    assert has(store, "osprey", project=shop) and not has(store, "osprey", project=bank)
    say_in(store, bank, "s1", "hello")
    assert has(store, "osprey", project=bank) and not has(store, "osprey", project=shop)


def test_an_output_seen_in_two_projects_shows_each_its_own_observation(store, home):
    ours = store.put("the osprey failed", call="a", arguments="make shop", cwd=home / "shop")
    store.put("the osprey failed", call="b", arguments="make bank", cwd=home / "bank")
    (result,) = store.search("osprey", project=home / "shop").results
    assert (result.occurrences, result.observations) == (1, [ours.observation])
    assert store.show(ours.artifact, project=home / "shop").observation.arguments == "make shop"


def test_a_receipt_in_the_projects_log_opens(store, home):
    put = store.put("osprey\n" * 9000, cwd=home / "elsewhere")
    say_in(store, home / "shop", "s1", tool_result("t1", put.content))
    assert store.show(put.observation, project=home / "shop").id == put.artifact


def test_a_log_from_another_system_does_not_break_a_project_search(store, home):
    record = {"type": "user", "sessionId": "s9", "uuid": "u1", "cwd": "C:\\work\\app"}
    record["message"] = {"role": "user", "content": "a distant heron"}
    (home / "s9.jsonl").write_text(json.dumps(record) + "\n")
    store.add(home / "s9.jsonl")
    assert store.search("heron").results
    assert not store.search("heron", project=home / "project").results
