"""The prompts and replies that go with an edit."""

from tests.blame.histories import BACKOFF, UPLOAD, edited, session_records, wrote

REQUEST = "Workers retry in lockstep. What could we do about it?"
ACCOUNT = "Retries now wait a random time, so workers no longer return together."


def test_each_turn_has_its_prompt_and_the_agents_account(code):
    steps = [
        REQUEST,
        ("said", "Add jitter?"),
        "yes",
        wrote("a.py", BACKOFF),
        ("said", "Testing."),
        ("said", ACCOUNT),
    ]
    steps += [
        "Now write the upload, which the backoff is for.",
        ("said", "Here it is."),
        edited("a.py", "", UPLOAD),
    ]
    code.add("s", session_records("s", 1, code.root, *steps))
    code.commit(2, {"a.py": BACKOFF + UPLOAD})
    first, second = code.store.why().conversations[0].turns
    assert (first.earlier_prompt.text, first.prompt.text, first.reply.text) == (REQUEST, "yes", ACCOUNT)
    assert (second.earlier_prompt, second.reply.text, second.lines) == (None, "Here it is.", 5)
    assert (first.prompt.source.line, code.store.show(first.prompt.record).text) == (3, "yes")
    runs = code.store.blame("a.py").runs
    assert [(run.first, run.last, [run.record]) for run in runs] == [
        (1, 3, first.edits),
        (4, 8, second.edits),
    ]
    assert "random.uniform" in code.store.show(runs[0].record).text


def test_a_subagent_has_the_prompt_that_was_typed_to_its_parent(code):
    parent = session_records("parent", 1, code.root, REQUEST, ("said", "I will delegate."))
    code.add("parent", parent + session_records("parent", 3, code.root, "Something else."))
    child = session_records("child", 2, code.root, "Write a backoff.", wrote("a.py", BACKOFF))
    marks = {"sessionId": "parent", "isSidechain": True, "agentId": "a1"}
    code.add("parent/subagents/agent-a1", [record | marks for record in child])
    code.commit(4, {"a.py": BACKOFF})
    [writer] = code.store.why().conversations
    assert (writer.title, code.store.show(writer.parent).title) == ("Write a backoff.", REQUEST)
    assert code.prompts("a.py") == [REQUEST] * 3
