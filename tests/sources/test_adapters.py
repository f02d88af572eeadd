"""What is particular to each format other than Claude Code's."""

import json
from pathlib import Path

import jsonschema
import pytest

from lattice.sources.model import Skipped
from tests.sources.samples import (
    ANSWER,
    ASK,
    CODEX_ITEMS,
    CWD,
    EVERYTHING,
    FILES,
    GEMINI,
    GEMINI_RESULT,
    OPENCODE,
    OTHER,
    OUTPUT,
    PLAIN,
    RETURNED,
    SESSION,
    TALK,
    WHEN,
    WHEN_MS,
    chatgpt_says,
    codex,
    document,
    jsonl,
    parse,
    pi,
    read_bytes,
    read_file,
    spoken,
    text,
    write,
)

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "objects_format/schemas/canonical.schema.json").read_bytes())


class TestCodex:
    @pytest.mark.parametrize(
        "output",
        [
            f"Exit code: 0\nWall time: 1 seconds\nOutput:\n{OUTPUT}",
            f"Command: sh -c 'a\nb'\nChunk ID: 1\nWall time: 0.1 seconds\nOutput:\n{OUTPUT}",
            json.dumps({"output": OUTPUT, "metadata": {"exit_code": 0}}),
            [text("Wall time: 0.1 seconds\nOutput:", "input_text"), text(OUTPUT, "input_text")],
        ],
    )
    def test_output_is_freed_of_its_wrapping(self, output):
        assert spoken(parse("codex", codex({"type": "function_call_output", "output": output})).events) == [
            RETURNED
        ]

    def test_a_completed_command_is_an_echo_of_its_output(self):
        item = {"type": "CommandExecution", "aggregated_output": OUTPUT}
        events = parse("codex", codex({"type": "item_completed", "item": item}, "event_msg")).events
        assert spoken(events) == [RETURNED] and events[0].echo

    def test_mirrors_give_no_events(self):
        mirrors = [
            codex({"type": "user_message", "message": ASK}, "event_msg"),
            codex(
                {"type": "item_completed", "item": {"type": "UserMessage", "content": [text(ASK)]}},
                "event_msg",
            ),
            codex({"message": "", "replacement_history": CODEX_ITEMS}, "compacted"),
        ]
        assert read_bytes(FILES["codex"][1] + jsonl(*mirrors)).said == EVERYTHING

    @pytest.mark.parametrize(
        ("role", "words", "roles"),
        [
            ("developer", "Be careful.", ["system"]),
            ("user", "<environment_context><cwd>/a</cwd></environment_context>", ["system"]),
            ("user", "# AGENTS.md instructions for /a\n\nUse tabs.", ["system"]),
            ("user", "# Context from my IDE setup:\n\n## My request for Codex:\nFix it.", ["system", "user"]),
        ],
    )
    def test_injected_text_is_not_the_user(self, role, words, roles):
        message = {"type": "message", "role": role, "content": [text(words, "input_text")]}
        assert [event.role for event in parse("codex", codex(message)).events] == roles

    def test_a_subagent_is_named_by_its_own_header_and_replays_equal_text(self):
        source = {"subagent": {"thread_spawn": {"parent_thread_id": SESSION}}}
        replay = FILES["codex"][1].replace(WHEN.encode(), b"2026-09-01T00:00:00Z")
        reading = read_bytes(jsonl(codex({"id": OTHER, "source": source}, "session_meta")) + replay)
        assert (reading.log.identity, reading.log.parent, reading.said) == ((OTHER,), (SESSION,), EVERYTHING)

    def test_the_oldest_logs_give_their_folder_in_injected_context(self):
        context = {
            **CODEX_ITEMS[0],
            "content": [text(f"<environment_context><cwd>{CWD}</cwd></environment_context>")],
        }
        assert read_bytes(FILES["codex-bare"][1] + jsonl(context)).log.cwd == CWD


class TestPi:
    def test_a_command_that_the_user_ran(self):
        events = parse("pi", pi(role="bashExecution", command="ls", output=OUTPUT)).events
        assert spoken(events) == [("user", "message", "ls"), RETURNED]

    @pytest.mark.parametrize(("kind", "key"), [("compaction", "summary"), ("custom_message", "content")])
    def test_summaries_and_extensions_are_not_the_user(self, kind, key):
        assert spoken(parse("pi", {"type": kind, key: "So far"}).events) == [("system", "message", "So far")]

    def test_the_title(self):
        assert parse("pi", {"type": "session_info", "name": "Queue"}).title == "Queue"


class TestCursor:
    EXPORT = (
        "# Directions\n_Exported on 8/20/2026 at 10:00:00 GMT from Cursor (1.7.46)_\n\n---\n\n"
        f"**User**\n\n{ASK}\n\n---\n\n**Cursor**\n\n{ANSWER}\n\n---\n\n**Note**\n**User**\n\n---\n\n"
    )

    @pytest.mark.parametrize("newline", ["\n", "\r\n"])
    def test_a_markdown_export_is_cut_only_at_real_sections(self, newline):
        data = self.EXPORT.replace("\n", newline).encode()
        reading = read_bytes(data)
        assert reading.said == [TALK[0], ("assistant", "message", f"{ANSWER}\n\n---\n\n**Note**\n**User**")]
        assert (reading.log.title, reading.bodies) == ("Directions", [data])

    def test_trailing_spaces_hide_no_section(self):
        events = read_bytes(self.EXPORT.replace("\n", "  \n").encode()).events
        assert [event.role for event in events] == ["user", "assistant"]

    def test_a_text_transcript(self, tmp_path):
        data = f"user:\n<user_query>\n{ASK}\n</user_query>\n\nassistant:\n{ANSWER}\n".encode()
        reading = read_file(tmp_path / f"{SESSION}.txt", data)
        assert (reading.said, reading.log.identity, reading.bodies) == (TALK, (SESSION,), [data])

    def test_a_subagents_transcript_is_known_by_its_name(self, tmp_path):
        log = read_file(tmp_path / SESSION / "subagents" / f"{OTHER}.jsonl", FILES["cursor"][1]).log
        assert (log.identity, log.parent) == ((OTHER,), (SESSION,))


class TestKiro:
    def test_the_sidecar_gives_title_and_folder_but_not_identity(self, tmp_path):
        alone = read_file(tmp_path / f"{SESSION}.jsonl", FILES["kiro"][1]).log
        sidecar = write(tmp_path / f"{SESSION}.json", document({"title": "Directions", "cwd": CWD}))
        log = read_file(tmp_path / f"{SESSION}.jsonl").log
        assert (log.title, log.cwd, log.identity) == ("Directions", CWD, alone.identity)
        assert [side.framing for side in log.sidecars] == [True] and read_file(sidecar).others[0].companion

    def test_a_placeholder_reply_is_reported_and_the_execution_is_read(self):
        history = [
            {"message": PLAIN[0]},
            {"message": {"role": "assistant", "content": "On it."}, "executionId": "e"},
        ]
        session = read_bytes(document({"sessionId": SESSION, "history": history}))
        assert (
            session.said == TALK[:1] and session.others[0].warning and "execution" in session.others[0].reason
        )
        actions = [{"actionType": "say", "output": {"message": ANSWER}}]
        execution = read_bytes(document({"executionId": "e", "chatSessionId": SESSION, "actions": actions}))
        assert (execution.said, execution.log.parent) == (TALK[1:], session.log.identity)

    def test_the_system_prompt_is_not_the_user(self):
        assert (
            parse("kiro", {"role": "human", "content": "<identity>You are Kiro."}).events[0].role == "system"
        )


class TestGemini:
    @pytest.mark.parametrize(
        ("repeat", "said"),
        [
            ({"type": "user", "content": GEMINI_RESULT}, [RETURNED]),
            ({"$set": {"messages": GEMINI}}, EVERYTHING),
        ],
    )
    def test_repeats_are_echoes_with_the_same_text(self, repeat, said):
        events = parse("gemini", repeat).events
        assert spoken(events) == said and all(event.echo for event in events)

    def test_in_a_reply_written_again_only_the_calls_are_new(self):
        assert [event.echo for event in parse("gemini", GEMINI[1]).events] == [True, False, False]

    def test_a_resumed_document_is_the_same_conversation(self):
        assert (
            read_bytes(FILES["gemini"][1]).log.identity
            == read_bytes(FILES["gemini-document"][1]).log.identity
        )


class TestOpenCode:
    @pytest.fixture
    def session(self, tmp_path):
        storage = tmp_path / "storage"
        for n, message in enumerate(OPENCODE):
            write(storage / f"message/ses_1/msg_{n}.json", document(message["info"]))
            for k, part in enumerate(message["parts"]):
                write(storage / f"part/msg_{n}/prt_{k}.json", document(part))
        write(storage / "project/p.json", document({"worktree": CWD}))
        return write(storage / "session/p/ses_1.json", document({"id": "ses_1", "title": "Directions"}))

    def test_a_file_tree_is_one_log(self, session):
        reading = read_file(session)
        assert (reading.said, reading.log.cwd, reading.log.title) == (EVERYTHING, CWD, "Directions")
        assert {event.time for event in reading.events} == {WHEN_MS}
        for record in reading.records:
            assert (session.parent / record.file).read_bytes() == record.data
            assert read_file((session.parent / record.file).resolve()).others[0].companion

    def test_its_parts_must_be_allowed(self, session):
        assert read_file(session, allowed=lambda path: path.parent.name != "msg_1").said == TALK[:1]

    def test_synthetic_text_is_not_the_user(self):
        assert (
            parse("opencode", {**text("Context"), "synthetic": True}, hint="user").events[0].role == "system"
        )


class TestExports:
    def test_chatgpt_tools_thoughts_and_images(self):
        messages = [
            chatgpt_says("assistant", "print(1)", recipient="python"),
            {
                "author": {"role": "tool", "name": "python"},
                "content": {"content_type": "execution_output", "text": "1"},
            },
            {
                "author": {"role": "assistant"},
                "content": {"content_type": "thoughts", "thoughts": [{"content": "Hm."}]},
            },
            chatgpt_says("user", {"content_type": "image_asset_pointer", "asset_pointer": "file-1"}),
            chatgpt_says("user", "I am a vet.", metadata={"is_visually_hidden_from_conversation": True}),
        ]
        assert [said for message in messages for said in spoken(parse("chatgpt", message).events)] == [
            ("assistant", "tool_call", "python\nprint(1)"),
            ("tool", "tool_result", "1"),
            ("assistant", "thinking", "Hm."),
            ("user", "message", "[image]"),
            ("system", "message", "I am a vet."),
        ]

    def test_a_claude_ai_upload_is_searchable(self):
        message = {"sender": "human", "text": ASK, "attachments": [{"extracted_content": OUTPUT}]}
        assert spoken(parse("claude-ai", message).events) == [TALK[0], RETURNED]


class TestGeneric:
    SYSTEM = {"role": "system", "content": "Be brief."}  # noqa: RUF012

    def test_logs_that_share_a_system_prompt_differ(self):
        north, south = (read_bytes(document([self.SYSTEM, {"role": "user", "content": way}])) for way in "NS")
        assert north.log.identity != south.log.identity

    def test_a_log_waits_for_its_first_message(self):
        assert [type(found) for found in read_bytes(jsonl(self.SYSTEM)).others] == [Skipped]


class TestCanonical:
    def test_the_example_follows_the_schema_and_is_read_in_full(self):
        path = ROOT / "examples/canonical.json"
        jsonschema.validate(json.loads(path.read_bytes()), SCHEMA)
        reading = read_file(path)
        last = reading.events[-1]
        assert (reading.log.identity, reading.errors, len(reading.events)) == (("launch",), [], 3)
        assert (last.time, last.name, last.fact_key, last.entities) == (
            WHEN_MS,
            "operations",
            "staging-region",
            ("eu-west-2",),
        )

    @pytest.mark.parametrize(
        "fault",
        [
            {"role": "boss"},
            {"role": None},
            {"content": 5},
            {"fact_key": 5},
            {"entities": "a"},
            {"entities": [1]},
            {"kind": "song"},
            {"timestamp": []},
        ],
    )
    def test_what_the_schema_refuses_is_reported_and_the_rest_is_read(self, fault):
        value = {
            "schema": "context-lattice/v1",
            "conversation_id": "c",
            "messages": [{**PLAIN[0], **fault}, PLAIN[1]],
        }
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(value, SCHEMA)
        reading = read_bytes(document(value))
        ((pointer, reason),) = reading.errors
        assert pointer == "/messages/0" and next(iter(fault)) in reason and reading.said[-1] == TALK[1]

    def test_a_newer_schema_asks_for_an_upgrade(self):
        reading = read_bytes(document({"schema": "context-lattice/v2", "messages": PLAIN}))
        assert not reading.logs and "upgrade lattice" in reading.others[0].reason
