import pytest

from lattice import InvalidArgument
from tests.sessions.logs import SESSION, Claude, a_days_work, subagent
from tests.support import tool_result, tool_use


def test_a_call_has_its_result_its_failure_its_diff_and_its_subagent(store):
    a_days_work().save(store)
    child = subagent("a1b2c3d")
    child.user("Look around.").records[0]["timestamp"] = "2026-03-01T09:00:07Z"
    child = child.save(store)
    _, read, failed, edit, task, commit, _ = store.page(SESSION).steps
    assert (read.summary, read.result.text, read.failed) == (
        "src/retry.py",
        "1\tDELAY = 2\n2\tTRIES = 3",
        False,
    )
    assert (failed.failed, failed.error, failed.changes) == (True, "String to replace not found in file.", [])
    assert [(change.path, change.diff) for change in edit.changes] == [
        ("src/retry.py", ["-DELAY = 2", "+DELAY = 30"])
    ]
    assert (task.subagents, commit.subagents, commit.summary) == ([child], [], "git commit -am 'Back off'")


def test_pages_hold_every_step_once_and_keep_results_with_their_calls(store):
    log = Claude()
    for turn in range(12):
        log.user(f"Step {turn}.")
        for role, block in (("assistant", tool_use), ("user", tool_result)):
            for call in (f"a{turn}", f"b{turn}"):
                log.add(role, block(call, "Bash" if role == "assistant" else f"{call} " * 5000))
    log.save(store)
    first = store.page(SESSION, size=7)
    pages = [store.page(SESSION, number, size=7) for number in range(1, first.pages + 1)]
    assert len(pages) == 6 and pages[0] == first
    assert [step for page in pages for step in page.steps] == store.page(SESSION, size=None).steps

    outline = store.outline(SESSION, size=7)
    assert [(prompt.text, prompt.page) for prompt in outline] == [
        (f"Step {n}.", n // 2 + 1) for n in range(12)
    ]
    assert store.page(outline[5].id, size=7).number == 3
    with pytest.raises(InvalidArgument, match="no page 7"):
        store.page(SESSION, 7, size=7)


def test_an_undone_turn_is_marked_and_is_no_part_of_the_dialogue(store):
    log = Claude().user("Begin.").calls("Bash", "ok", command="ls").says("Begun.")
    log.user("Go left.").says("Went left.").user("Go right.").says("Went right.")
    log.records[6]["parentUuid"] = log.records[3]["uuid"]
    log.save(store)
    marked = [step.summary for step in store.page(SESSION).steps if step.message.abandoned]
    assert marked == ["Go left.", "Went left."]
    said = [message.text for message in store.dialogue(SESSION).messages]
    assert said == ["Begin.", "Begun.", "Go right.", "Went right."]


def test_activity(store):
    a_days_work().edits("/srv/shop/src/retry.py", "TRIES = 3", "TRIES = 5").save(store)
    child = subagent("a1b2c3d").user("Who calls it?").save(store)
    done = store.activity(SESSION)
    assert [(file.path, file.edits) for file in done.files] == [("/srv/shop/src/retry.py", 2)]
    assert (done.commits, done.subagents, done.usage.output_tokens) == (["4f2a9c1"], [child], 1200)
