import json

from tests.cli.support import Result


def test_a_small_result_is_left_alone(cli, store):
    event = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": "3 passed"}
    assert cli("hook codex --json", stdin=json.dumps(event)) == Result(stdout="{}\n")


def test_a_wrong_call_does_not_block_the_agent(cli, store):
    assert cli("hook") == Result(stderr="warning: Missing argument 'HOST'. See `lattice hook --help`.\n")
