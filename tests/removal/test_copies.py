"""`forget` takes the copies that lattice handed out, and keeps a forgotten session or output out."""

import itertools
import json

import pytest

from lattice.errors import Declined
from tests.removal.support import (
    assert_agree,
    assert_invariants,
    conversation_of,
    format_of,
    printed,
    send,
    tree,
)
from tests.support import assert_sound, has, holds, long_output, say, tool_result, tool_use

PRIVATE = 'Zoë leaves in "quokka" week.\n\nTell no one, not even the quokka.'


def private_talk(store):
    say(store, "public", "Zoë leaves the build alone.")
    say(store, "private", "The quokka offsite", PRIVATE)
    hit = store.search("Tell no one", phrase=True).results[0]
    return hit.conversation, hit.id


def recall(store, command, output, *more):
    call = tool_use("call", "Bash", command=f"lattice {command}")
    return say(store, "later", "Book a room.", call, tool_result("call", output), "Booked.", *more)


COMMANDS = [
    "search --json leaves",
    "search leaves",
    "search --debug leaves",
    "search --debug --json leaves",
    "show {record}",
    "show {record} -C 1",
    "show {record} --json -C 1",
    "show {record} --raw",
    "show {conversation}",
    "show {conversation} --json",
    "show {conversation} --grep leaves",
    "export {conversation}",
    "export {conversation} --format markdown",
    "export {conversation} --format canonical",
    "diff",
    "diff --stat",
    "diff --json",
    "ls",
    "ls --json",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_reply_goes_from_another_log_and_stays_out_as_that_grows(store, command):
    conversation, record = private_talk(store)
    command = command.format(conversation=conversation[:8], record=record[:8])
    output = printed(store, command)
    assert "quokka" in output
    log = recall(store, command, output)
    assert store.forget(conversation).copies == 1 and not holds(store.path, "quokka")
    assert store.add(log).snapshot is None and store.verify(sources=True).problems == []
    recall(store, command, output, "And a taxi.")
    assert not holds(store.path, "quokka") and has(store, "Booked") and has(store, "a taxi")
    assert all(info.versions == 1 for info in store.ls())
    assert_sound(store)


@pytest.mark.parametrize("command", ["search --json leaves", "search leaves"])
def test_the_other_results_of_a_reply_stay(store, command):
    conversation, _ = private_talk(store)
    recall(store, command, printed(store, command))
    store.forget(conversation)
    exported = b"".join(store.export(conversation_of(store, "Book a room")))
    assert b"leaves the build alone" in exported and all(map(json.loads, exported.splitlines()))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda reply: json.dumps({"content": [{"type": "text", "text": reply}]}),
        lambda reply: f'Exit code: 0\nSay "when\nOutput:\n{reply}',
        lambda reply: reply[: reply.index("quokka") + 8],
        lambda reply: reply[:12] + "…90 tokens truncated…" + reply[reply.index('"results"') :],
    ],
    ids=["quoted again", "behind a preamble", "cut short", "cut in the middle"],
)
def test_a_reply_goes_however_a_host_wrapped_it(store, wrap):
    conversation, _ = private_talk(store)
    reply = wrap(json.dumps(json.loads(printed(store, "search --json leaves"))))
    say(store, "later", tool_result("call", reply))
    store.put(f"make: done\n{' ' * 2000}\n{reply}")
    store.forget(conversation)
    assert not holds(store.path, "quokka") and has(store, "make: done")
    assert_invariants(store)


def test_a_mere_mention_of_the_id_stays_and_so_does_the_format(store):
    conversation, record = private_talk(store)
    say(store, "later", f"Look at {record[:10]} in {conversation}, then deploy.")
    report = store.forget(conversation)
    assert (report.copies, report.format_raised, format_of(store)) == (0, False, 1)
    assert has(store, "then deploy")


def test_a_copy_that_arrives_later_is_not_stored(store):
    conversation, _ = private_talk(store)
    output = printed(store, "search leaves")
    store.forget(conversation)
    recall(store, "search leaves", output)
    store.put(f"make: done\n{output}")
    assert not holds(store.path, "quokka") and has(store, "make: done") and format_of(store) == 1


def test_a_copy_on_another_machine_goes_with_consent(laptop, desktop):
    conversation, _ = private_talk(laptop)
    send(laptop, desktop)
    recall(desktop, "search leaves", printed(desktop, "search leaves"))
    laptop.forget(conversation)
    with pytest.raises(Declined, match="copies of erased text"):
        send(laptop, desktop)
    assert desktop.pull(prune=True).format_raised and not holds(desktop.path, "quokka")
    assert_agree(desktop, laptop)
    assert tree(laptop) == tree(desktop) and format_of(laptop) == 2


def test_a_receipts_preview_goes_with_its_artifact(store):
    result = store.put("quokka payroll\n" + long_output("x"))
    log = say(store, "a", "Run it.", tool_result("call", result.content))
    store.forget(result.artifact)
    store.add(log, force=True)
    assert not holds(store.path, "quokka") and result.observation.encode() in store.raw(store.ls()[0].id)


def test_a_forgotten_session_is_archived_no_further_on_any_machine(laptop, desktop):
    log = say(laptop, "a", "the salaries")
    laptop.forget(conversation_of(laptop, "salaries"))
    desktop.put("the tapir earns most", session="a")
    assert not laptop.put("the okapi earns least", session="a").archived
    send(desktop, laptop)
    send(laptop, desktop, prune=True)
    assert not desktop.put("the okapi earns least", session="a").archived
    assert not holds(laptop.path, "earns") and not holds(desktop.path, "earns")
    laptop.add(log, force=True)
    assert laptop.put("revived output", session="a").archived
    send(laptop, desktop)
    assert has(desktop, "revived output")


@pytest.mark.parametrize(
    "steps",
    [
        s
        for s in itertools.permutations(["put", "door", "forget", "safe"])
        if s.index("put") < s.index("forget")
    ],
    ids="-".join,
)
def test_a_forgotten_output_stays_out_whatever_was_redacted_when(store, steps):
    secrets = {"door": "tangerine-4417", "safe": "clementine-9921"}
    output = "the payroll\n" + "\n".join(secrets.values())
    for step in steps:
        if step == "put":
            observation = store.put(output).observation
        elif step == "forget":
            store.forget(observation)
        else:
            store.redact(secrets[step])
    assert not store.put(output).archived and not holds(store.path, "payroll")
