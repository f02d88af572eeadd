"""Containers, damage and limits."""

import gzip
import json
import os
import tarfile
import zipfile
from io import BytesIO

import pytest
import zstandard

from lattice.sources import limits
from lattice.sources.containers import spans
from lattice.sources.model import Log, ReadProblem, Skipped
from lattice.sources.reader import read_stream
from tests.sources.samples import (
    ANSWER,
    ASK,
    DOCUMENTS,
    EVERYTHING,
    FILES,
    PLAIN,
    TALK,
    chatgpt,
    chatgpt_says,
    claude,
    document,
    jsonl,
    parse,
    read_bytes,
    read_file,
    write,
)

PACKERS = {"zst": zstandard.compress, "gz": gzip.compress}


def export(count, words=ASK):
    return json.dumps([chatgpt(f"c{n}", chatgpt_says("user", words)) for n in range(count)]).encode()


def zipped(members):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def problem(reading):
    (found,) = reading.others
    assert isinstance(found, ReadProblem)
    return found


@pytest.mark.parametrize(
    "data",
    [
        b"", b" \n", b"[]", b"{}", b'{"name": "x", "author": "me"}', b"\x89PNG\r\n\x1a\n\0\0{",
        b"[tool.ruff]\nx = 1\n",
        b'{\n // note\n "strict": true\n}', b'{"level": "info", "message": "up"}\n' * 3,
        document([{"name": "root", "role": "admin"}]),
        b"# Usage\n\n```\n" + jsonl(*PLAIN) + b"```\n", b"prose\n" * 30 + jsonl(PLAIN[0]),
        zipped({"word/document.xml": b"<x/>"}),
    ],
)  # fmt: skip
def test_other_files_are_unread_and_no_damage(tmp_path, data):
    reading = read_file(tmp_path / "file", data)
    assert not reading.logs and [(type(found), found.companion) for found in reading.others] == [
        (Skipped, False)
    ]


@pytest.mark.parametrize("before", [b"```json\n", b"// exported today\n"])
def test_text_around_a_document_is_named_as_the_cause(before):
    assert "text around its JSON" in read_bytes(before + document(PLAIN)).others[0].reason


@pytest.mark.posix("a FIFO")
def test_a_missing_file_a_folder_and_a_fifo_are_problems(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "loop").symlink_to("loop")
    for name in ("missing", ".", "fifo", "loop"):
        assert "cannot be read" in problem(read_file(tmp_path / name)).reason


def test_a_stream_that_fails_keeps_what_came_before():
    class Failing(BytesIO):
        def read(self, size):
            if data := super().read(size):
                return data
            raise OSError(5, "Input/output error")

    found = read_stream(Failing(jsonl(*PLAIN)))
    assert b"".join(next(found).lines) == jsonl(*PLAIN)
    assert list(found) == [ReadProblem("cannot be read: Input/output error")]


def test_a_half_written_line_waits_until_it_is_whole():
    data = jsonl(*PLAIN)
    early = read_bytes(data[:-9])
    assert (early.said, early.bodies, early.errors) == (TALK[:1], [jsonl(PLAIN[0])], [])
    assert (problem(early).line, problem(early).warning) == (2, True)
    assert read_bytes(data[:-1]).said == TALK


def test_a_long_first_line_is_read_whole():
    result = {"type": "tool_result", "content": "ok\n" * 5_000_000 + "the end"}
    assert read_bytes(jsonl(claude("user", [result]))).events[0].text.endswith("ok\nthe end")


def test_a_log_may_open_in_the_middle_of_a_long_line():
    assert read_bytes(b"x" * 600_000 + b'"}\n' + jsonl(*PLAIN)).said == TALK


@pytest.mark.parametrize(
    ("wrap", "places"),
    [
        (document, [("/0", 0), ("/1", 0)]),
        (lambda chats: document({"data": chats}), [("/data/0", 0), ("/data/1", 0)]),
        (lambda chats: document({"train": chats[:1], "test": chats[1:]}), [("/train/0", 0), ("/test/0", 0)]),
        (lambda chats: b"\n" + jsonl(*chats), [("", 2), ("", 3)]),
    ],
)
@pytest.mark.parametrize("chat", [lambda messages: {"messages": messages}, list])
def test_a_file_of_many_conversations_is_split(wrap, places, chat):
    chats = [chat(PLAIN), chat(PLAIN[:1])]
    reading = read_bytes(wrap(chats))
    assert [(log.pointer, log.line) for log in reading.logs] == places
    assert list(map(json.loads, reading.bodies)) == chats
    assert reading.logs[0].identity != reading.logs[1].identity


def test_conversations_under_keys_of_their_own_are_each_read():
    first = {"monday": {"messages": PLAIN}}
    assert read_bytes(document(first)).others == []
    reading = read_bytes(document(first | {"tuesday": {"messages": PLAIN[:1]}}))
    assert reading.said == TALK + TALK[:1] and reading.others == []
    assert [log.pointer for log in reading.logs] == ["/monday", "/tuesday"]
    assert reading.logs[0].identity == read_bytes(document(first)).log.identity


def test_a_claude_ai_export_is_split():
    chats = [{**DOCUMENTS["claude-ai"][1], "uuid": name, "name": name.upper()} for name in "ab"]
    logs = read_bytes(document(chats)).logs
    assert [(log.agent, log.identity, log.title) for log in logs] == [
        ("claude-ai", ("a",), "A"),
        ("claude-ai", ("b",), "B"),
    ]


def test_a_bad_line_among_conversations_is_named():
    reading = read_bytes(jsonl({"messages": PLAIN}) + b"oops\n" + jsonl({"messages": PLAIN[:1]}))
    assert len(reading.logs) == 2 and problem(reading).line == 2


def test_an_export_is_read_a_conversation_at_a_time():
    data = export(2000, "word " * 1000)
    stream = BytesIO(data)
    found = read_stream(stream)
    assert isinstance(next(found), Log) and stream.tell() < len(data) / 5
    assert [log.identity for log in found] == [(f"c{n}",) for n in range(1, 2000)]


def test_a_cut_off_export_keeps_its_whole_conversations():
    reading = read_bytes(export(3)[:-30])
    assert len(reading.logs) == 2 and "cut off" in problem(reading).reason


@pytest.mark.parametrize("value", [PLAIN, {"messages": PLAIN}])
def test_a_cut_off_document_keeps_its_whole_messages(value):
    data = document(value).partition(ANSWER.encode())[0]
    reading = read_bytes(data)
    assert (reading.said, reading.bodies) == (TALK[:1], [data]) and "cut off" in problem(reading).reason


@pytest.mark.parametrize(
    "data", [b'{"messages": [{"role": "us', b'[{"title": "a", "mapp', b'{"messages": oops}']
)
def test_a_document_damaged_throughout_is_a_problem(data):
    assert not problem(read_bytes(data)).warning


def test_a_malformed_message_is_reported_alone():
    reading = read_bytes(
        document({"messages": [PLAIN[0], {"role": "BAD"}, PLAIN[1]]}).replace(b'"BAD"', b"oops")
    )
    assert (reading.said, reading.others) == (TALK, [])
    assert [pointer for pointer, _ in reading.errors] == ["/messages/1"]


def test_a_fault_between_messages_is_reported_and_they_are_kept():
    reading = read_bytes(json.dumps({"messages": PLAIN}).encode().replace(b"}]", b"},]"))
    assert reading.said == TALK and "not valid JSON" in problem(reading).reason


@pytest.mark.parametrize("rest", [b"", b",1", b" \n]", b"x"])
def test_both_ways_of_finding_a_values_end_agree(rest):
    value = rb'{"a": ["]\"}", {"\\": []}]}'
    data = b"[" + value + rest
    assert spans._end_if_valid(data, 1) == spans._end_by_brackets(data, 1) == 1 + len(value)


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_compressed_log_is_the_same_conversation(tmp_path, suffix):
    data = FILES["openai-lines"][1]
    packed = read_file(
        tmp_path / f"log.jsonl.{suffix}", PACKERS[suffix](data[:99]) + PACKERS[suffix](data[99:])
    )
    assert (packed.bodies, packed.others) == ([data], [])
    assert packed.log.identity == read_file(tmp_path / "log.jsonl", data).log.identity


def test_the_plain_twin_of_a_zst_wins(tmp_path):
    write(tmp_path / "log.jsonl", FILES["codex"][1])
    assert read_file(tmp_path / "log.jsonl.zst", zstandard.compress(FILES["codex"][1])).others[0].companion


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_data_that_is_cut_off_or_damaged_is_a_problem(suffix):
    packed = PACKERS[suffix](FILES["codex"][1])
    assert "cut off" in read_bytes(packed[:-12]).others[-1].reason
    followed = read_bytes(packed + b"not compressed")
    assert followed.said == EVERYTHING and "damaged" in problem(followed).reason


def test_a_downloaded_zip_is_read_as_it_is(tmp_path):
    members = {
        "conversations-000.json": export(2),
        "conversations-001.json": export(1),
        "user.json": b'{"id": 1}',
    }
    data = zipped({**members, "chat.html": b"<html>"})
    for reading in (read_file(tmp_path / "export.zip", data), read_bytes(data)):
        places = [(log.member[-8:-5], log.pointer) for log in reading.logs]
        assert (places, reading.others) == ([("000", "/0"), ("000", "/1"), ("001", "/0")], [])


@pytest.mark.parametrize("name", ["old.jsonl.zst", "more.ZIP", "s1/tool-results/toolu_1.txt"])
def test_what_a_zip_cannot_give_is_named(name):
    reading = read_bytes(zipped({"a.json": export(1), "s1/tool-results/": b"", name: b"unread"}))
    assert len(reading.logs) == 1 and problem(reading).warning
    assert problem(reading).reason.startswith(f"{name} cannot be read within an archive")


def test_a_damaged_zip_is_a_problem():
    data = zipped({"a.json": export(2), "b.json": export(1)})
    assert "ZIP" in problem(read_bytes(data[:-40])).reason
    reading = read_bytes(data[:40] + bytes(20) + data[60:])
    assert len(reading.logs) == 1 and problem(reading).reason.startswith("a.json: ")


@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_the_logs_in_a_tar_archive_are_not_taken_for_one(tmp_path, mode, form):
    with tarfile.open(tmp_path / "backup", mode, format=form) as archive:
        for name in ("a.jsonl", "b.jsonl"):
            archive.add(write(tmp_path / name, jsonl(*PLAIN * 5)), name)
    reading = read_bytes((tmp_path / "backup").read_bytes())
    assert (reading.logs, reading.others) == ([], [Skipped("is a tar archive; unpack it and add that")])


class TestLimits:
    LARGE = {"role": "user", "content": "x" * 600_000}  # noqa: RUF012

    def test_a_long_line_is_refused_alone(self, monkeypatch):
        monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
        reading = read_bytes(jsonl(self.LARGE, PLAIN[0], self.LARGE, PLAIN[1]))
        assert reading.bodies == [b"\n" + jsonl(PLAIN[0]) + b"\n" + jsonl(PLAIN[1])]
        assert [(found.line, "limit" in found.reason) for found in reading.others] == [(1, True), (3, True)]

    def test_a_large_message_is_refused_alone(self, monkeypatch):
        monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
        reading = read_bytes(document([PLAIN[0], self.LARGE, PLAIN[1]]))
        assert reading.said == TALK and "/1 is larger" in problem(reading).reason

    def test_a_large_side_file_is_refused_alone(self, monkeypatch, tmp_path):
        monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
        write(tmp_path / "s/tool-results/big.txt", b"x" * 1001)
        reading = read_file(tmp_path / "s.jsonl", FILES["claude"][1])
        assert reading.said == EVERYTHING and "big.txt is larger" in problem(reading).reason

    @pytest.mark.parametrize("wrap", [lambda chat: chat, lambda chat: [chat]])
    def test_a_large_conversation_is_refused(self, monkeypatch, wrap):
        monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100_000)
        assert "limit" in problem(read_bytes(document(wrap({"messages": [self.LARGE]})))).reason

    @pytest.mark.parametrize("pack", [*PACKERS.values(), lambda data: zipped({"a.jsonl": data})])
    def test_unpacking_stops_at_its_limit(self, monkeypatch, pack):
        monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000_000)
        reading = read_bytes(pack(jsonl(self.LARGE) * 10))
        assert sum(map(len, reading.bodies)) <= 1_000_000 and "unpacked" in reading.others[-1].reason

    def test_a_small_file_may_not_unpack_to_the_greatest_size(self):
        assert limits.unpacked_limit(1000) < limits.unpacked_limit(10**9) == limits.UNPACKED_BYTES

    @pytest.mark.parametrize(
        ("depth", "refused"), [(limits.NESTING - 1, False), (limits.NESTING + 2, True), (100_000, True)]
    )
    def test_nesting(self, depth, refused):
        call = json.dumps(claude("assistant", [{"type": "tool_use", "name": "t", "input": "DEEP"}]))
        parsed = parse("claude", call.replace('"DEEP"', "[" * depth + "1" + "]" * depth).encode())
        assert ("nests deeper" in (parsed.error or "")) == refused == (not parsed.events)

    def test_a_deep_message_does_not_sink_its_document(self):
        data = json.dumps({"messages": [PLAIN[0], "DEEP", PLAIN[1]]}).replace(
            '"DEEP"', "[" * 5000 + "]" * 5000
        )
        reading = read_bytes(data.encode())
        assert reading.said == TALK and [pointer for pointer, _ in reading.errors] == ["/messages/1"]
