import base64
import random

import pytest

from lattice.sources.model import Skipped
from tests.sources.samples import CWD, OTHER, SESSION, claude, jsonl, parse, read_file, spoken, text, write

BLOB = base64.b64encode(random.Random(0).randbytes(3000)).decode()


def roles(record):
    return [(event.role, event.text) for event in parse("claude", record).events]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<system-reminder>Be brief.</system-reminder>\nHello", [("system", "Be brief."), ("user", "Hello")]),
        (
            [text("<ide_opened_file>a.py</ide_opened_file>"), text("Why?")],
            [("system", "a.py"), ("user", "Why?")],
        ),
        (
            "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n"
            "<command-args>the build</command-args>",
            [("user", "/fix the build")],
        ),
        ("<bash-input>ls</bash-input>", [("user", "ls")]),
        ("<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>", [("tool", "a.py")]),
        ("<task-notification>\ncut off", [("system", "cut off")]),
        ("[Request interrupted by user]", [("system", "[Request interrupted by user]")]),
    ],
)
def test_injected_text_is_set_apart_from_typed_text(content, expected):
    assert roles(claude("user", content)) == expected


@pytest.mark.parametrize(
    "typed",
    [
        "What is a <system-reminder> for?",
        "<system-reminder> is a tag I saw",
        "Strip `<system-reminder>x</system-reminder>` from it",
        "<section>my own HTML</section>\n",
    ],
)
def test_typed_text_that_mentions_a_tag_stays_whole(typed):
    assert roles(claude("user", typed)) == [("user", typed)]


@pytest.mark.parametrize(
    "mark",
    [{"isMeta": True}, {"isCompactSummary": True}, {"isSidechain": True}, {"origin": {"kind": "task"}}],
)
def test_a_prompt_that_a_machine_wrote_is_not_the_user(mark):
    assert roles(claude("user", "Summarise this.", **mark)) == [("system", "Summarise this.")]


@pytest.mark.parametrize(
    "queued",
    [
        {"type": "queue-operation", "operation": "enqueue", "content": "also the docs"},
        {
            "type": "attachment",
            "attachment": {"type": "queued_command", "prompt": "also the docs", "commandMode": "prompt"},
        },
    ],
)
def test_a_queued_prompt_is_an_echo_of_the_message_it_may_become(queued):
    (echo,), (proper,) = (
        parse("claude", queued).events,
        parse("claude", claude("user", "also the docs")).events,
    )
    assert spoken([echo]) == spoken([proper]) and echo.echo and not proper.echo


@pytest.mark.parametrize("kind", ["progress", "last-prompt", "api-request-blob"])
def test_mirrors_give_no_events(kind):
    parsed = parse("claude", {**claude("user", "again"), "type": kind})
    assert not parsed.events and parsed.error is None


def test_a_result_is_read_once_and_verbatim():
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "  out\r\n\n"}
    assert roles(claude("user", [result], toolUseResult={"stdout": "out"})) == [("tool", "  out\r\n\n")]


def test_images_and_blobs_stay_out_of_the_text():
    image = {"type": "image", "source": {"type": "base64", "data": BLOB}}
    call = {"type": "tool_use", "name": "upload", "input": {"data": BLOB}}
    blocks = [image, {"type": "tool_result", "content": [image]}, call, text(f"data:image/png;base64,{BLOB}")]
    expected = ["[image]", "[image]", "upload\ndata: [base64]", "data:image/png;base64,[base64]"]
    assert [words for _, words in roles(claude("user", blocks))] == expected


@pytest.mark.parametrize(
    ("kind", "key"), [("summary", "summary"), ("ai-title", "aiTitle"), ("custom-title", "customTitle")]
)
def test_titles(kind, key):
    assert parse("claude", {"type": kind, key: "Retries"}).title == "Retries"


@pytest.mark.parametrize("message", [None, 5, [], {"content": 5}])
def test_a_message_of_the_wrong_type_is_an_error(message):
    assert "message" in parse("claude", {"type": "user", "message": message}).error


@pytest.mark.parametrize("session", [SESSION, "short"])
def test_a_log_that_opens_with_the_previous_session_is_its_own(tmp_path, session):
    log = read_file(
        tmp_path / f"{session}.jsonl", jsonl(claude("user", "a", OTHER), claude("user", "b", session))
    ).log
    assert (log.identity, log.session, log.cwd) == ((session,), session, CWD)


def test_a_renamed_log_that_opens_with_bookkeeping_keeps_its_identity(tmp_path):
    queued = {"type": "queue-operation", "operation": "enqueue", "content": "hi", "sessionId": SESSION}
    for records in ([queued], [queued, claude("user", "hi")]):
        assert read_file(tmp_path / "copy.jsonl", jsonl(*records)).log.identity == (SESSION,)


def test_a_subagent_is_its_own_conversation_under_its_parent(tmp_path):
    meta = write(tmp_path / "agent-a1.meta.json", b'{"description": "Survey the tests"}')
    log = read_file(tmp_path / "agent-a1.jsonl", jsonl(claude("user", "Go.", isSidechain=True))).log
    assert (log.identity, log.parent, log.title) == ((SESSION, "a1"), (SESSION,), "Survey the tests")
    assert [(side.file, side.framing) for side in log.sidecars] == [("agent-a1.meta.json", True)]
    assert read_file(meta).others == [Skipped("is read with agent-a1.jsonl", companion=True)]


@pytest.fixture
def log(tmp_path):
    pointer = {"type": "tool_result", "content": f"<persisted-output>\nSaved to: {tmp_path}/private/x.txt"}
    write(tmp_path / "private/x.txt", b"outside")
    return write(tmp_path / "p/s1.jsonl", jsonl(claude("user", [pointer], "s1")))


def test_tool_results_come_from_the_sessions_own_folder(log):
    side = write(log.parent / "s1/tool-results/toolu_1.txt", b"inside\n")
    reading = read_file(log)
    assert [(event.text, event.call) for event in reading.events[1:]] == [("inside\n", "toolu_1")]
    assert reading.records[1].file == "s1/tool-results/toolu_1.txt"
    assert read_file(side).others[0].companion


@pytest.mark.parametrize(
    ("link", "target"),
    [("s1/tool-results/x.txt", "private/x.txt"), ("s1/tool-results", "private"), ("s1", "elsewhere")],
)
@pytest.mark.posix("symbolic links")
def test_no_symlink_leads_to_a_side_file(tmp_path, log, link, target):
    write(tmp_path / "elsewhere/tool-results/x.txt", b"outside")
    (log.parent / link).parent.mkdir(parents=True, exist_ok=True)
    (log.parent / link).symlink_to(tmp_path / target)
    assert len(read_file(log).records) == 1


def test_a_side_file_must_be_allowed(log):
    for name in ("yes", "no"):
        write(log.parent / f"s1/tool-results/{name}.txt", name.encode())
    assert [event.text for event in read_file(log, allowed=lambda path: path.stem == "yes").events[1:]] == [
        "yes"
    ]
