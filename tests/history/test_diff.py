import pytest

from lattice.errors import NameNotFound
from lattice.store.versions import Version
from tests.support import canonical, claude_record, jsonl, long_output, say, tool_result, tool_use, write
from tests.sync.support import noise


def texts(diff):
    return [message.text for change in diff.conversation_changes for message in change.messages]


def counts(diff):
    return sorted((c.change, c.messages_added, c.messages_removed) for c in diff.conversation_changes)


def test_added_grown_and_removed(store):
    with pytest.raises(NameNotFound):
        store.diff()
    say(store, "a", "question", "answer")
    assert store.diff().old is None and texts(store.diff()) == ["question", "answer"]
    store.tag("v1")
    say(store, "a", "question", "answer", "thanks")
    artifact = store.put(long_output("build"), tool="Bash").artifact
    say(store, "b", "another topic")
    forward, backward = store.diff("v1"), store.diff("HEAD", "v1")
    assert sorted(texts(forward)) == ["another topic", "thanks"] and texts(backward) == []
    assert counts(forward) == [("added", 1, 0), ("changed", 1, 0)]
    assert counts(backward) == [("changed", 0, 1), ("removed", 0, 1)]
    assert forward.conversations.added == backward.conversations.removed == store.diff().conversations.added
    assert forward.artifacts.added == backward.artifacts.removed == [artifact]
    assert [(a.tool, a.bytes) for a in forward.artifact_changes] == [("Bash", len(long_output("build")))]
    stat = store.diff("v1..HEAD", stat=True)
    assert counts(stat) == counts(forward) and texts(stat) == []
    assert counts(store.diff("HEAD", "HEAD")) == []


def test_a_rewritten_log_shows_only_its_new_branch(store):
    say(store, "a", "question", "first try")
    say(store, "a", "question", "second try")
    assert texts(store.diff()) == ["second try"] and counts(store.diff()) == [("changed", 1, 0)]


def test_a_message_said_again_in_a_document_is_new(store, home):
    again, other = {"role": "user", "content": "go on"}, {"role": "assistant", "content": "done"}
    for messages in ([again, other], [again, other, again]):
        store.add(write(home / "c.json", canonical("c", *messages)))
    assert texts(store.diff()) == ["go on"]


def test_a_new_result_names_the_tool_of_an_old_call(store, home):
    call = claude_record("s", 0, "assistant", tool_use("t1", "Grep", pattern="x"))
    result = claude_record("s", 1, "user", tool_result("t1", "no match"))
    for records in ([call], [call, result]):
        store.add(write(home / "s.jsonl", jsonl(*records)))
    [message] = store.diff().conversation_changes[0].messages
    assert (message.speaker, message.line) == ("Grep output", 2)


def test_a_copy_in_another_place_is_a_new_source(store, home):
    copy = write(home / "copy/a.jsonl", say(store, "a", "hello").read_bytes())
    store.add(copy)
    [change] = store.diff().conversation_changes
    assert change.messages == [] and [source.path for source in change.sources_added] == [str(copy)]


def test_the_cost_follows_the_change(store, monkeypatch):
    long, read, chunk = noise(1, 500), set(), Version.chunk
    say(store, "other", "untouched")
    say(store, "long", *long)
    say(store, "long", *long, "the last word")
    monkeypatch.setattr(Version, "chunk", lambda v, name: read.add((len(v.files), name)) or chunk(v, name))
    assert texts(store.diff()) == ["the last word"]
    assert read and all(total > 3 and int(name) >= total - 2 for total, name in read)
