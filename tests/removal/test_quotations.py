"""A quotation goes with the text that it quotes, even after a filter or a cut has parted it from its id."""

import json

import pytest

from lattice.errors import Declined
from tests.removal.support import SECRET, assert_agree, conversation_of, format_of, printed, send, tree
from tests.sources.samples import codex
from tests.support import agent_log, assert_sound, has, holds, jsonl, say, tool_result, tool_use, write

PRIVATE = 'Zoë leaves for the "quokka" firm in May.\nquokka pin 4417\n\n佐伊五月离开这家公司去别处工作'
PUBLIC = "Zoë leaves the build alone."


@pytest.fixture
def private(store):
    return talk(store)


def talk(store):
    say(store, "public", PUBLIC)
    say(store, "private", "Quokka offsite", PRIVATE)
    return store.search("pin 4417", phrase=True).results[0]


def texts(store):
    return [result["text"] for result in json.loads(printed(store, "search --json leaves"))["results"]]


def recall(command, output):
    return "Book a room.", tool_use("call", "Bash", command=command), tool_result("call", output), "Booked."


def quotes(store):
    """Whether any part of the private message is left."""
    return any(holds(store.path, part) for part in ("quokka", "firm in May", "别处工作", "\\u522b"))


def headless(store):
    reply = printed(store, "search --json leaves")
    return "Total output lines: 1\n…40 tokens truncated…" + reply[reply.index('"text":"Zoë leaves for') :]


FILTERS = {
    "lattice search --json leaves | jq -r .results[].text": lambda store: "\n".join(texts(store)),
    "lattice search --json leaves | python3 texts.py": lambda store: json.dumps(texts(store), indent=1),
    "lattice search leaves | grep -n '^ '": lambda store: "".join(
        f"{number}:{line}"
        for number, line in enumerate(printed(store, "search leaves").splitlines(keepends=True))
        if line.startswith(" ")
    ),
    "lattice ls | cut -c 13-": lambda store: "\n".join(row[12:] for row in printed(store, "ls").splitlines()),
    "git status; lattice search --json leaves | jq -r .results[].text": lambda store: "\n".join(texts(store)),
    "cat -n saved-reply.txt": lambda store: (
        "".join(
            f"{number:6}\t{line}\n" for number, line in enumerate(printed(store, "search pin").splitlines())
        ).replace("Quokka offsite", "")
        + PUBLIC
    ),
    "lattice search --json leaves": lambda store: headless(store).replace("Quokka offsite", "") + PUBLIC,
}


@pytest.mark.parametrize("command", FILTERS)
@pytest.mark.parametrize("is_added", [True, False], ids=["stored", "added later"])
def test_a_quotation_without_its_id_goes_and_the_rest_stays(store, private, command, is_added):
    steps = recall(command, FILTERS[command](store))
    assert "quokka" in steps[2][0]["content"].lower()
    agent_log(store, "later", *steps)
    if is_added:
        store.add(discover=True)
    assert store.forget(private.conversation).copies == is_added and format_of(store) == 2
    agent_log(store, "later", *steps, "And a taxi.")
    store.add(discover=True)
    exported = b"".join(store.export("later"))
    assert b"leaves the build alone" in exported and all(map(json.loads, exported.splitlines()))
    assert not quotes(store) and has(store, "a taxi")
    assert all(info.versions == 1 for info in store.ls()) and store.verify(sources=True).problems == []
    assert_sound(store)


JQ = "lattice search --json leaves | jq -r .results[].text"


def test_it_goes_with_a_blanked_record(store, private):
    say(store, "later", *recall(JQ, "\n".join(texts(store))), store.handoff(private.conversation).text)
    store.redact(record=private.id)
    assert not holds(store.path, "firm in May") and not holds(store.path, "pin 4417")


def test_it_goes_with_a_forgotten_artifact(store):
    artifact = store.put("payroll\nthe quokka earns 90,000 a year\n").artifact
    say(store, "later", *recall("lattice search earns | tail -3", "    the quokka earns 90,000 a year"))
    store.forget(artifact)
    assert not quotes(store) and has(store, "Booked")


def test_it_goes_from_an_archived_output_whose_other_lines_stay(store, private):
    say(store, "private", "Quokka offsite", PRIVATE, tool_result("make", "all 41 tapir tests have passed"))
    output = "\n".join(["all 41 tapir tests have passed", *texts(store)])
    call = {"tool": "Bash", "arguments": {"command": f"make; {JQ}"}}
    store.put(output, **call)
    store.forget(private.conversation)
    store.put(output, **call)
    assert not quotes(store) and has(store, "41 tapir tests")


def test_the_same_words_from_another_program_stay(store, private):
    say(store, "later", *recall("cd lattice && git show | tail", PRIVATE))
    assert store.forget(private.conversation).copies == 0 and format_of(store) == 1


def test_words_that_another_conversation_also_has_stay(store, private):
    say(store, "other", PRIVATE)
    say(store, "later", *recall(JQ, "\n".join(texts(store))))
    assert store.forget(private.conversation).copies == 0


@pytest.mark.parametrize("order", ["before", "after"])
def test_it_stays_out_whenever_a_secret_beside_it_was_redacted(store, private, order):
    log = say(store, "later", *recall(JQ, "\n".join([f"the door opens with {SECRET}", *texts(store)])))
    moved = log.rename(log.with_name("moved.jsonl"))
    steps = [lambda: store.redact(SECRET), lambda: store.forget(private.conversation)]
    for step in steps if order == "before" else reversed(steps):
        step()
    assert store.add(moved).events_added == 0 and not quotes(store) and has(store, "the door opens with")


def test_it_goes_from_another_machine_with_consent(laptop, desktop):
    private = talk(laptop)
    send(laptop, desktop)
    say(desktop, "later", *recall(JQ, "\n".join(texts(desktop))))
    laptop.forget(private.conversation)
    with pytest.raises(Declined, match="copies of erased text"):
        send(laptop, desktop)
    desktop.pull(prune=True)
    assert_agree(desktop, laptop)
    assert tree(laptop) == tree(desktop) and not quotes(desktop) and not quotes(laptop)


@pytest.mark.parametrize("command", [JQ, "lattice show --raw {id}"])
def test_it_goes_from_each_record_in_which_codex_keeps_an_output(store, home, private, command):
    command = command.format(id=private.id[:10])
    call = {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command})}
    framed = f"Exit code: 0\nWall time: 0.1 seconds\nOutput:\n{PRIVATE}"
    item = {"type": "CommandExecution", "id": "e1", "command": [command], "aggregated_output": PRIVATE}
    records = [
        codex({"id": "later", "cwd": "/srv/shop"}, "session_meta"),
        codex({"type": "message", "role": "user", "content": "Book a room."}),
        codex(call | {"call_id": "c1"}),
        codex({"type": "exec_command_end", "call_id": "c1", "stdout": PRIVATE}, "event_msg"),
        codex({"type": "item_completed", "item": item}, "event_msg"),
        codex({"type": "function_call_output", "call_id": "c1", "output": framed}),
    ]
    store.add(write(home / "rollout.jsonl", jsonl(*records)))
    store.forget(private.conversation)
    assert not quotes(store) and conversation_of(store, "Book a room")
