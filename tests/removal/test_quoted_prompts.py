"""What `why`, `blame`, `handoff` and `memory_list` quote in another log is lattice's own, and is erased."""

import pytest

from lattice.hosts.replies import encode
from lattice.hosts.tool import ToolContext
from lattice.hosts.tools import MemoryBlame, MemoryList
from tests.blame.histories import BACKOFF, History, session_records, wrote
from tests.removal.support import printed
from tests.support import has, holds, say, tool_result, tool_use

PROMPT = "The quokka client wants retries.\n\nTell no one of the quokka."


@pytest.fixture
def prompt(store, monkeypatch):
    """The search result for a prompt that led to a commit."""
    code = History(store, store.path.parent)
    steps = PROMPT, wrote("retry.py", BACKOFF), ("said", "The tapir has its backoff.")
    code.add("private", session_records("private", 1, code.root, *steps))
    code.commit(2, {"retry.py": BACKOFF})
    monkeypatch.chdir(code.root)
    return store.search("Tell no one", phrase=True).results[0]


def tool_replies(store):
    context = ToolContext(store=store, max_bytes=12_000)
    return [encode(tool.run(context), 12_000) for tool in (MemoryList(), MemoryBlame(path="retry.py"))]


@pytest.mark.parametrize("whole", [True, False], ids=["forget", "redact --record"])
def test_the_quotes_go_from_another_log(store, prompt, whole):
    name = prompt.conversation[:10]
    commands = ["why", "blame retry.py", f"handoff {name}", f"handoff {name} --budget 200", "ls"]
    outputs = [printed(store, command + option) for command in commands for option in ("", " --json")]
    outputs += tool_replies(store)
    assert all("quokka" in output for output in outputs)
    results = [tool_result(f"call{number}", output) for number, output in enumerate(outputs)]
    log = say(store, "later", f"{store.handoff(name).text}\nThen book a room.", *results)
    store.forget(name) if whole else store.redact(record=prompt.id)
    assert not holds(store.path, "quokka") and holds(store.path, "tapir") != whole
    assert has(store, "Then book a room")
    assert store.add(log, force=True).snapshot is None and store.verify(sources=True).problems == []


def test_the_paths_and_the_branch_go_with_their_conversation(store, home, monkeypatch):
    code = History(store, home / "narwhal-client")
    records = session_records("private", 1, code.root, PROMPT, wrote("narwhal.py", BACKOFF))
    code.add("narwhal-log", [record | {"gitBranch": "narwhal-deal"} for record in records])
    code.commit(2, {"narwhal.py": BACKOFF})
    monkeypatch.chdir(code.root)
    say(store, "public", "The tapir wants retries.")
    name = store.search("Tell no one", phrase=True).results[0].conversation
    commands = ["ls", "why", "search retries", "diff HEAD~1", "log --stat", f"handoff {name}"]
    commands += [f"show {name}{option}" for option in ("", ":1", " --stat", " --dialogue")]
    outputs = [printed(store, command + option) for command in commands for option in ("", " --json")]
    outputs.append(printed(store, f"resume {name} --dry-run --json"))
    say(store, "later", *(tool_result(f"call{number}", output) for number, output in enumerate(outputs)))
    store.forget(name)
    assert not holds(store.path, "narwhal") and has(store, "public.jsonl")


def test_a_quote_goes_from_a_brief_that_quotes_a_brief(store, prompt):
    say(store, "second", store.handoff(prompt.conversation).text, "The okapi is next.")
    brief = store.handoff("second").text
    assert "> > The quokka" in brief
    say(store, "third", brief)
    store.forget(prompt.conversation)
    assert not holds(store.path, "quokka") and has(store, "> The okapi is next")


def test_the_code_beside_a_forgotten_prompt_stays(store, prompt):
    store.put(printed(store, "blame retry.py"))
    store.forget(prompt.conversation)
    assert has(store, "random.uniform") and not holds(store.path, "quokka")


def test_the_quotes_are_not_evidence_under_whatever_name_a_host_gives_the_tool(store, prompt):
    steps = [store.handoff(prompt.conversation).text, "Understood."]
    for number, reply in enumerate(tool_replies(store)):
        steps += [tool_use(f"call{number}", "use_mcp_tool"), tool_result(f"call{number}", reply)]
    say(store, "later", *steps)
    for kind in ("message", "tool_result"):
        found = store.search("quokka client", kind=kind, abstain=False).results
        assert {result.conversation for result in found} <= {prompt.conversation}
    assert store.search("quokka client").results[0].id == prompt.id


def test_a_brief_with_a_persons_own_words_stays_evidence(store, prompt):
    say(store, "later", f"{store.handoff(prompt.conversation).text}\nThen book the okapi room.")
    assert store.search("okapi room").results
