"""Output is written while it arrives: it needs little memory, outlives a kill, and is cleaned first."""

import errno
import json
import subprocess
import sys
import time
import tracemalloc

import pytest

from lattice.store.unfinished import UnfinishedOutput
from lattice.vault import spool, streaming
from tests.support import assert_sound, claude_log, has, holds, long_output, write

TOKEN = "ghp_" + "Qm7Xw2Lp9Rt4" * 3
LARGE = long_output("api", "error: the ledger is locked", lines=60_000).encode()


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    """Takes the path of huge output for anything over 20 KB, and saves after every block."""
    monkeypatch.setattr(streaming, "HELD_BYTES", 20_000)
    monkeypatch.setattr(streaming, "_SPOOL_AFTER_SECONDS", 0)
    monkeypatch.setattr(spool, "_SAVE_SECONDS", 0)


def blocks(data, size=300_007):
    return (data[start : start + size] for start in range(0, len(data), size))


def unfinished(store):
    return list(store.path.glob("pending/unfinished/*"))


def test_a_stream_gives_the_same_result_as_the_whole(store):
    data = LARGE[:300_000] + f" {TOKEN} ".encode() + LARGE
    streamed = store.put_stream(blocks(data), call="c", error=True)
    assert streamed == store.put(data, call="c", error=True)
    assert streamed.redactions == 1 and "the ledger is locked" in streamed.content
    assert not unfinished(store)


def test_short_output_never_starts_a_spool(store, monkeypatch):
    monkeypatch.setattr(streaming, "_SPOOL_AFTER_SECONDS", 3600)

    def output():
        yield b"first\n"
        assert not unfinished(store)
        yield b"second\n"

    assert store.put_stream(output(), error=True).archived


def test_memory_does_not_grow_with_the_output(store, monkeypatch):
    monkeypatch.setattr(spool, "_SAVE_SECONDS", 60)
    tracemalloc.start()
    result = store.put_stream(LARGE[:400_000] for _ in range(100))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert json.loads(result.content)["bytes"] == 40_000_000 and peak < 15_000_000


@pytest.mark.parametrize("command", [["put", "--tool", "run"], ["run", "cat"]], ids=["put", "run"])
@pytest.mark.posix("cat and echo")
def test_what_was_printed_outlives_a_kill(store, command):
    with subprocess.Popen([sys.executable, "-m", "lattice", *command], stdin=subprocess.PIPE) as process:
        process.stdin.write(f"using {TOKEN}\nthe wombat step began\nthen {TOKEN[:20]}".encode())
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while not list(store.path.glob("pending/unfinished/*.tail")) and time.monotonic() < deadline:
            time.sleep(0.02)
        assert not has(store, "wombat")  # A live writer's output is left alone.
        process.kill()
        process.wait()
    assert not holds(store.path, TOKEN[:20])
    (found,) = store.search("wombat step", tool="run").results
    assert store.raw(found.id).endswith(b"\nthe wombat step began\n")
    assert store.commit() and not unfinished(store)
    assert_sound(store)


def test_an_interrupted_stream_is_kept_once_and_in_order(store):
    def interrupted():
        yield from blocks(LARGE)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.put_stream(interrupted())
    assert store.raw(store.search("ledger is locked").results[0].id) == LARGE


@pytest.mark.parametrize("appends", [0, 3, 8])
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), MemoryError()])
def test_when_writing_fails_the_caller_gets_everything(store, monkeypatch, appends, error):
    append, left = UnfinishedOutput.append, iter(range(appends))

    def failing(self, data):
        if next(left, None) is None:
            raise error
        append(self, data)

    monkeypatch.setattr(UnfinishedOutput, "append", failing)
    written = []
    result = store.put_stream(blocks(LARGE), written.append)
    assert b"".join(written) == LARGE and not result.archived and "not archived" in result.warning
    assert not unfinished(store)


def test_a_tool_that_is_never_replaced_gets_its_exact_bytes(store):
    data, written = LARGE + TOKEN.encode(), []
    result = store.put_stream(blocks(data), written.append, tool="Read")
    assert b"".join(written) == data and result.archived and not result.replaced


@pytest.mark.posix("cat and echo")
def test_run_returns_the_output_as_it_was_printed(store, home):
    (home / "output").write_bytes(LARGE + TOKEN.encode())
    done = store.run(["cat", str(home / "output")])
    assert done.output == LARGE + TOKEN.encode() and done.result.replaced and done.result.redactions == 1


def test_a_forgotten_stream_passes_through(store):
    store.forget(store.put(LARGE).artifact)
    result = store.put_stream(blocks(LARGE))
    assert result.content == LARGE.decode() and "forget" in result.warning
    assert not holds(store.path, "ledger is locked")


def test_redact_reaches_output_that_is_still_being_written(store):
    store.put("the door opens to marmalade-sky")

    def output():
        yield b"say marmalade-sky\n" + LARGE + b"again marmalade-sky\n"
        assert store.redact("marmalade-sky") and not holds(store.path, "marmalade-sky")
        yield b"and marmal"
        yield b"ade-sky\n"

    result = store.put_stream(output())
    assert LARGE in store.raw(result.artifact) and not holds(store.path, "marmalade-sky")


def test_forget_reaches_output_that_is_still_being_written(store, home):
    store.add(write(home / "s1.jsonl", claude_log("s1", "the salaries")))

    def output():
        yield b"erin earns a tapir\n"
        store.forget(store.ls()[0].id)
        assert not holds(store.path, "tapir")
        yield b"and a quokka\n"

    result = store.put_stream(output(), session="s1")
    assert (result.archived, result.content) == (False, "erin earns a tapir\nand a quokka\n")
    assert not holds(store.path, "quokka")


@pytest.mark.posix("cat and echo")
def test_a_private_session_archives_nothing_now_or_later(store, monkeypatch):
    call = {"type": "tool_use", "id": "t", "name": "sh", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": long_output("api", "ledger is locked")}
    messages = [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}] * 8
    for private in ("1", "0"):
        monkeypatch.setenv("LATTICE_PRIVATE", private)
        assert store.put_stream(blocks(LARGE), session="s1").content == LARGE.decode()
        assert store.put(LARGE, session="s1").content == LARGE.decode()
        assert store.run(["echo", "ledger is locked"], session="s1").output == b"ledger is locked\n"
        assert store.reduce(messages, window=100, session="s1").messages == messages
    assert not holds(store.path, "ledger is locked")
