import asyncio
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client, StdioServerParameters

from lattice import Store
from lattice.errors import StoreBusy
from lattice.install.mcp_settings import mcp_config
from lattice.removal.publishing import RefTransaction
from tests.removal.support import JANUARY, SECRET, assert_invariants, at, conversation_of
from tests.support import assert_sound, has, holds, say

ROUNDS = 4


def test_gc_beside_put_add_and_search_loses_nothing(store):
    say(store, "a", "the constant companion")
    done = threading.Event()

    def repeat(action):
        with Store(store.path) as own:
            for number in range(ROUNDS):
                action(own, number)

    def search():
        with Store(store.path) as own:
            while not done.wait(0.02):
                assert has(own, "constant companion")

    def put(own, number):
        assert own.put(f"output {number}.").archived and has(own, f"output {number}.")

    actions = [put, lambda own, n: say(own, f"s{n}", f"log {n}."), lambda own, _: own.gc(keep_last=1)]
    with ThreadPoolExecutor(4) as pool:
        reader = pool.submit(search)
        try:
            list(pool.map(repeat, actions))
        finally:
            done.set()
        reader.result()
    assert all(has(store, f"{kind} {number}.") for kind in ("output", "log") for number in range(ROUNDS))
    assert_sound(store)
    assert_invariants(store)


def put_just_before_the_refs_move(store, monkeypatch, text):
    results, publish = [], RefTransaction.publish

    def racing(proposal, **options):
        results.append(store.put(text, session="racer"))
        publish(proposal, **options)

    monkeypatch.setattr(RefTransaction, "publish", racing)
    return results


def test_a_put_that_races_a_redaction_is_cleaned(store, monkeypatch):
    results = put_just_before_the_refs_move(store, monkeypatch, f"late {SECRET}")
    store.redact(SECRET)
    assert not holds(store.path, SECRET) and store.raw(results[0].observation) == b"late [REDACTED:secret]"


def test_a_put_that_races_the_expiry_of_its_artifact_keeps_it(store, monkeypatch):
    with at(JANUARY):
        old = store.put("the same output")
    store.commit()
    put_just_before_the_refs_move(store, monkeypatch, "the same output")
    assert store.gc(artifact_days=1).artifacts_removed == [old.artifact]
    assert store.raw(old.artifact) == b"the same output" and store.commit()
    assert_sound(store)


def test_a_live_server_follows_each_removal(store):
    say(store, "a", f"the heron knows {SECRET}")
    say(store, "b", "the walrus")
    server = StdioServerParameters(**mcp_config(store.path, [])["mcpServers"]["lattice"], cwd=os.curdir)

    async def scenario():
        async with Client(server) as client:

            async def texts(query):
                reply = await client.call_tool("memory_search", {"query": query})
                assert not reply.is_error, reply.content
                return [result["text"] for result in json.loads(reply.content[0].text)["results"]]

            def remove():
                with Store(store.path) as own:
                    own.gc(keep_last=1)
                    own.forget(conversation_of(own, "walrus"))
                    own.redact(SECRET)

            assert await texts("walrus") == ["the walrus"]
            removing = asyncio.ensure_future(asyncio.to_thread(remove))
            while not removing.done():
                assert len(await texts("heron")) == 1
            await removing
            return await texts("heron"), await texts("walrus")

    assert asyncio.run(scenario()) == (["the heron knows [REDACTED:secret]"], [])
    assert not holds(store.path, SECRET) and not holds(store.path, "walrus")


def test_a_put_that_races_a_forget_keeps_no_copy_that_lattice_printed(store, monkeypatch):
    say(store, "a", "the quokka payroll")
    name, publish = store.ls()[0].id, RefTransaction.publish

    def racing(transaction, **options):
        command = f"ls; lattice show --raw {name}; cat notes.txt"
        assert store.put("the quokka payroll", tool="Bash", arguments=command).archived
        publish(transaction, **options)

    monkeypatch.setattr(RefTransaction, "publish", racing)
    store.forget(name)
    assert not holds(store.path, "quokka")


@pytest.mark.windows
@pytest.mark.parametrize("pattern", ["cache/*/catalog.db", "objects/pack/*.pack"])
def test_a_file_that_another_program_holds_is_named_and_erased_later(store, monkeypatch, pattern):
    monkeypatch.setattr("lattice.system.files._WRITER_PATIENCE_SECONDS", 0.05)
    say(store, "a", "the doomed heron")
    doomed = store.ls()[0].id
    with next(store.path.glob(pattern)).open("rb"):
        with pytest.raises(StoreBusy, match="stays on disk while another program has"):
            store.forget(doomed)
        say(store, "b", "a later crake")
        assert has(store, "later crake") and not has(store, "doomed heron")
    store.gc()
    assert not holds(store.path, "heron")
    assert_sound(store)
