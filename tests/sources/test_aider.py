import re
from datetime import datetime

import pytest

from lattice.sources.discovery import agent_folders
from lattice.sources.messages import messages_of
from tests.sources.agent_logs import tokens, voices, written
from tests.sources.samples import read_bytes, read_file


def run(*lines, at="2026-08-20 10:00:00"):
    """`$` stands for the two spaces that end each line of Aider's own."""
    text = "\n".join((f"\n# aider chat started at {at}\n", "> Aider v0.86.2$\n", *lines, ""))
    return text.replace("$\n", "  \n").encode()


def test_each_run_with_a_prompt_is_a_conversation_in_the_files_folder(tmp_path):
    runs = [run("#### One$"), run(at="2026-08-20 11:00:00"), run("#### Two$", at="2026-08-20 12:00:00")]
    reading = read_file(tmp_path / ".aider.chat.history.md", b"".join(runs))
    assert [log.cwd for log in reading.logs] == [str(tmp_path)] * 2
    assert len({log.identity for log in reading.logs}) == 2
    assert reading.events[-1].time == datetime(2026, 8, 20, 12).timestamp() * 1000
    assert [(p.agent, p.path.parent) for p in agent_folders([tmp_path]) if p.exists] == [("aider", tmp_path)]


@pytest.mark.parametrize(
    "saved", [lambda d: d, lambda d: d.replace(b"\n", b"\r\n"), lambda d: re.sub(rb" +\n", b"\n", d)]
)
def test_the_speakers_are_the_same_however_the_file_was_saved(saved):
    thought = "<thinking-content-ab12>\nHm.\n</thinking-content-ab12>\n"
    data = run("#### Which$", "#### $", "#### port?$\n", thought, "```\n> 80\n```\n", "> Tokens: 5 sent.$")
    reading = read_bytes(saved(data))
    assert voices(reading) == [
        ("system", "Aider v0.86.2"),
        ("user", "Which\n\nport?"),
        ("assistant", "Hm."),
        ("assistant", "```\n> 80\n```"),
        ("system", "Tokens: 5 sent."),
    ]
    assert (reading.bodies, reading.log.identity) == ([saved(data)], read_bytes(data).log.identity)


def test_a_replys_headings_and_a_notices_later_lines_keep_their_speaker():
    reply = "#### Options\n\n> A quote"
    notice = "> Tokens: 2.5k sent, 1k cache hit, 26 received.\nCost: little$"
    reading = read_bytes(run("#### List them$\n", f"{reply}\n", notice))
    assert [role for role, _ in voices(reading)] == ["system", "user", "assistant", "system"]
    assert voices(reading)[2] == ("assistant", reply)
    assert tokens(reading) == [(1500, 26, 1000, 0)]


def test_a_prompt_for_another_mode_is_shown_once():
    records = read_bytes(run("#### /ask Why?$\n", "#### Why?$")).records
    assert [message.text for message in messages_of("aider", records) if message.role == "user"] == ["Why?"]


def test_a_history_whose_start_was_cut_off_loses_nothing_more(tmp_path):
    reading = read_file(tmp_path / ".aider.chat.history.md", b"#### One  \n\nYes\n" + run("#### Two$"))
    assert [text for role, text in voices(reading) if role != "system"] == ["One", "Yes", "Two"]
    assert len(reading.logs) == 2


def test_keys_on_the_command_line_are_not_kept():
    key = "k" * 12
    reading = read_bytes(run(f"> aider --api-key local={key} --set-env TOKEN={key} --yes$\n", "#### Hi$"))
    assert (
        key.encode() not in read_bytes(run("#### /settings$", f">   - api_key: ['local={key}']$")).bodies[0]
    )
    assert b"> aider --api-key local=... --set-env TOKEN=... --yes" in reading.bodies[0]


@pytest.mark.parametrize(
    "edit",
    [
        "a.py\n```python\n<<<<<<< SEARCH\nx\n=======\nx\none\n>>>>>>> REPLACE\n```",
        "```python\na.py\n<<<<<<< SEARCH\n=======\none\n>>>>>>> REPLACE\n```",
        "Here:\n\n**a.py**\n```\none\n```",
        "```diff\n--- a.py\n+++ a.py\n@@ ... @@\n x\n+one\n```",
    ],
)
def test_an_edit_counts_once_it_is_applied(edit):
    turn = ("#### Edit$\n", f"{edit}\n")
    reading = read_bytes(run(*turn, "> Applied edit to a.py$\n", *turn, "> It did not match$"))
    assert written(reading) == [("a.py", ["one"])]
