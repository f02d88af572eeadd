import copy
import json

import pytest

from lattice.store.pending import Pending
from lattice.text.exact_json import json_size
from lattice.text.tokens import estimate_tokens
from lattice.vault.calls import ToolCall
from lattice.vault.messages import tool_results
from tests.support import lattice, long_output, tool_result, tool_use

IMAGE = {"type": "image", "data": "AAAA"}
OUTPUTS = [long_output(f"job{number}", lines=150) for number in range(12)]
WINDOW = 30_000


def openai(call, text):
    made = {"id": call, "type": "function", "function": {"name": "read", "arguments": "{}"}}
    return [
        {"role": "assistant", "tool_calls": [made]},
        {"role": "tool", "tool_call_id": call, "content": text},
    ]


def responses(call, text):
    return [
        {"type": "function_call", "id": "item", "call_id": call, "name": "read", "arguments": "{}"},
        {"type": "function_call_output", "call_id": call, "output": text},
    ]


def anthropic(call, text):
    return [
        {"role": "assistant", "content": tool_use(call, "read")},
        {"role": "user", "content": tool_result(call, [{"type": "text", "text": text}, IMAGE])},
    ]


def pi(call, text):
    return [
        {"role": "assistant", "content": [{"type": "toolCall", "id": call, "name": "read", "arguments": {}}]},
        {"role": "toolResult", "toolCallId": call, "content": [IMAGE, {"type": "text", "text": text}]},
    ]


def history(shape=openai):
    return [message for number, text in enumerate(OUTPUTS) for message in shape(f"c{number}", text)]


@pytest.mark.parametrize("shape", [openai, responses, anthropic, pi])
def test_the_oldest_results_become_receipts_and_nothing_else_changes(store, shape):
    before = history(shape)
    reduced = store.reduce(before, window=WINDOW)
    receipts = [result.text for result in tool_results(reduced.messages, ToolCall())][: reduced.replaced]
    texts = receipts + OUTPUTS[reduced.replaced :]
    assert reduced.messages == [m for number, text in enumerate(texts) for m in shape(f"c{number}", text)]
    assert [store.raw(json.loads(text)["id"]).decode() for text in receipts] == OUTPUTS[: reduced.replaced]
    assert reduced.tokens_after == estimate_tokens(json_size(reduced.messages)) <= 0.6 * WINDOW
    assert before == history(shape) and 0 < reduced.replaced < 6


def test_the_same_history_gives_the_same_receipts_and_writes_nothing(store):
    first = store.reduce(history(), window=WINDOW)
    store.commit()
    assert store.reduce(history(), window=WINDOW) == first
    assert Pending(store.path).observation_ids() == []


def test_receipts_recent_results_and_those_without_a_call_are_spared(store):
    once = store.reduce(history()[1:], window=1000)
    assert once.replaced == 5 and not once.target_met and "cannot be met" in once.warning
    assert store.reduce(copy.deepcopy(once.messages), window=1000).messages == once.messages


def test_reserved_tokens_count_as_pressure(store):
    assert store.reduce(history(), window=50_000).replaced == 0
    assert store.reduce(history(), window=50_000, reserved_tokens=20_000).replaced


@pytest.mark.parametrize(("key", "value"), [("reduction_enabled", False), ("archive_policy", "off")])
def test_a_setting_that_prevents_reduction_is_named(store, key, value):
    store.configure(f"vault.{key}", value)
    reduced = store.reduce(history(), window=WINDOW)
    assert reduced.messages == history() and key in reduced.warning


def test_no_receipt_is_given_for_what_could_not_be_stored(store):
    (store.path / "pending").write_text("in the way")
    reduced = store.reduce(history(), window=WINDOW)
    assert reduced.messages == history() and "not archived" in reduced.warning


def test_the_command_gives_a_request_back_as_a_request(store):
    request = {"model": "m", "messages": [*history(), {"role": "user", "content": "half \ud83d"}]}
    reply = json.loads(lattice("reduce", "--window", WINDOW, stdin=json.dumps(request)).stdout)
    assert (
        reply == request | {"messages": store.reduce(request["messages"], window=WINDOW).messages} != request
    )


@pytest.mark.parametrize(("text", "cause"), [("[", b"not JSON"), ("{}", b"no array"), ("[1]", b"Message 1")])
def test_bad_input_is_explained(store, text, cause):
    assert cause in lattice("reduce", "--window", 10, stdin=text, exits=2).stderr


def test_what_is_not_reduced_comes_back_as_it_was_spelled(store):
    members = '"n":[1e999,1.10,-0,-0.0,1E+2,' + "9" * 5000 + '],"twice":1,"twice":2,"half":"\\ud83d"'
    call = (
        '{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"f","input":{' + members + "}}]}"
    )
    result = json.dumps({"role": "tool", "tool_call_id": "t", "content": OUTPUTS[0]})
    request = '{"temperature":0.70,"messages":[' + ",".join([call, result] * 8) + "]}"
    printed = lattice("reduce", "--window", 1000, stdin=request).stdout.decode()
    assert printed.startswith('{"temperature":0.70,') and printed.count(call) == 8
    assert printed.count("lattice_receipt") == 2
