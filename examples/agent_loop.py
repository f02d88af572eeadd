"""An agent loop that keeps bulky tool output out of its context, and gets back the line it needs.

    python examples/agent_loop.py

A script stands in for the model. The store is a temporary one.
"""

import json
import tempfile
from typing import Any

from lattice import Store

SESSION = "example"
WINDOW_TOKENS = 32_000


def run_tests(suite: str) -> str:
    """The tool: about 45 KB of output, with one line that matters in the middle of one suite's."""
    lines = [f"tests/{suite}/test_{number:04}.py::test_case passed" for number in range(1000)]
    if suite == "billing":
        lines[500] = "note: the refund window is 45 days"
    return "\n".join(lines)


def call_tool(store: Store, suite: str) -> list[dict[str, Any]]:
    """A call and its result. `content` is the output itself if that is small, or else a receipt."""
    call, arguments = f"call-{suite}", json.dumps({"suite": suite})
    result = store.put(run_tests(suite), tool="run_tests", session=SESSION, call=call, arguments=arguments)
    function = {"name": "run_tests", "arguments": arguments}
    return [
        {"role": "assistant", "tool_calls": [{"id": call, "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": call, "content": result.content},
    ]


def recall(store: Store, question: str) -> str:
    """What a model does with `memory_search` and `memory_get`."""
    action = store.search(question).results[0].next_action
    assert action is not None
    return store.show(action.arguments["id"], offset=action.arguments["offset"]).text


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Store.init(folder) as store:
        store.lease(SESSION)  # `gc` spares this session's results while this process lives.
        messages: list[Any] = [{"role": "user", "content": "Run every suite. How long is the refund window?"}]
        for suite in ("accounts", "billing", "catalog", "delivery"):
            messages += call_tool(store, suite)
            context = store.reduce(messages, window=WINDOW_TOKENS, session=SESSION)
            print(f"After {suite}, the model is sent {context.tokens_after:,} tokens.")
        window = recall(store, "refund window")
        print(next(line for line in window.splitlines() if "refund" in line))


if __name__ == "__main__":
    main()
