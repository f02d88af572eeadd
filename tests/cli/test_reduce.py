import json

from tests.cli.support import Result


def test_a_roomy_context_comes_back_in_the_same_form(cli, store):
    messages = [{"role": "user", "content": "Fix the build."}]
    assert cli("reduce --window 1000", stdin=json.dumps(messages)) == Result(
        stdout='[{"role":"user","content":"Fix the build."}]\n'
    )
    assert cli("reduce --window 1000", stdin=json.dumps({"messages": messages})) == Result(
        stdout='{"messages":[{"role":"user","content":"Fix the build."}]}\n'
    )


def test_the_input_has_no_messages(cli, store):
    assert cli("reduce --window 1000", stdin="{}") == Result(
        stderr=(
            "error: The input has no array of messages.\n"
            'hint: Give a JSON array of messages, or an object with "messages".\n'
        ),
        status=2,
    )
