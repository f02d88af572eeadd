"""Conversation ids are for ever: a log that 1.0.0 stored or forgot must keep the id that it got there.

`RELEASED_IDS` are the first halves of the ids that release 1.0.0 gave to `CASES`. Never regenerate them.
"""

import json
import sqlite3
from contextlib import closing

import pytest

from lattice.ingest.identity import original_id
from objects_format.layout import FIRST_AGENTS
from tests.sources import samples
from tests.sources.samples import PLAIN, SESSION, claude, codex, document, jsonl, kiro, pi, text

TOKEN = "ghp" + "_" + "Qm3Vx8Lp2Rt7Yw4Nb9Kc6Hd1Fg5Js0Za8Ue3"
SQL = "CREATE USER app WITH PASSWORD '" + "Xk9mQ2vL" + "p7Rt4WzB';"
FIRST_MESSAGES = {
    "plain": "Which way?",
    "wrapped": "<system-reminder>Be brief.</system-reminder>",
    "partly-wrapped": "<environment_context>bash</environment_context>Which way?",
    "injected": "# AGENTS.md instructions for the project",
    "unknown-tag": "<future-notice>Be brief.</future-notice>",
    "unknown-opening": "[Future notice] Be brief.",
}
NAMELESS_LINES = {
    "claude": lambda words: {"type": "user", "uuid": "u", "message": {"role": "user", "content": words}},
    "codex": lambda words: codex({"type": "message", "role": "user", "content": [text(words, "input_text")]}),
    "pi": lambda words: pi(role="user", content=[text(words)]),
    "cursor": lambda words: {"role": "user", "message": {"content": [text(words)]}},
    "kiro": lambda words: kiro("Prompt", ("text", words)),
    "generic": lambda words: {"role": "user", "content": words},
}
EXPORT = "# Directions\n_Exported on 1/2/2026 from Cursor (1.0)_\n\n---\n\n**User**\n\nWhich way?\n"


def asked(*texts):
    return [{"role": "user", "content": words} for words in texts]


def database(script):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


def cases():
    """File names and contents, by the name of the case."""
    for name, (agent, data, _) in samples.FILES.items():
        if agent in FIRST_AGENTS:
            yield name, "log.json", data
    for name in ("claude", "cursor", "kiro"):
        yield f"{name} named by a uuid", f"{samples.OTHER}.jsonl", samples.FILES[name][1]
    yield "claude subagent", "agent-a1.jsonl", jsonl(claude("user", "Which way?", isSidechain=True))
    for agent, line in NAMELESS_LINES.items():
        for kind, first in FIRST_MESSAGES.items():
            yield f"{agent} without id, {kind}", "log.jsonl", jsonl(line(first), line("And then?"))
    for kind, first in FIRST_MESSAGES.items():
        yield f"document without id, {kind}", "log.json", document(asked(first, "And then?"))
    yield "canonical without id", "log.json", document({"schema": "context-lattice/v1", "messages": PLAIN})
    yield "system prompt first", "log.json", document([{"role": "system", "content": "Be brief."}, *PLAIN])
    yield "one of many", "log.json", document([{"messages": PLAIN}])
    yield "a secret that 1.0.0 knew", "log.jsonl", jsonl(*asked(TOKEN, "And then?"))
    yield "a secret that 1.0.0 missed", "log.jsonl", jsonl(*asked(SQL, "And then?"))
    yield "cursor markdown", "chat.md", EXPORT.encode()
    yield "cursor text", f"{SESSION}.txt", b"user:\n<user_query>\nWhich way?\n</user_query>\n"
    yield "cursor database", "state.vscdb", database(f"""
        CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value BLOB);
        INSERT INTO cursorDiskKV VALUES ('composerData:{SESSION}', '{{"composerId": "{SESSION}"}}'),
            ('bubbleId:{SESSION}:b1', '{json.dumps(samples.BUBBLES[0])}');
    """)  # fmt: skip
    yield "kiro database", "data.sqlite3", database(f"""
        CREATE TABLE conversations (key TEXT, value TEXT);
        INSERT INTO conversations VALUES ('/home/dev', '{json.dumps(samples.KIRO_PAIRS)}');
    """)  # fmt: skip
    yield "opencode database", "opencode.db", database("""
        CREATE TABLE session (id TEXT, time_created INTEGER);
        CREATE TABLE message (id TEXT, session_id TEXT, time_created INTEGER, data TEXT);
        CREATE TABLE part (id TEXT, message_id TEXT, session_id TEXT, time_created INTEGER, data TEXT);
        INSERT INTO session VALUES ('ses_2', 1);
        INSERT INTO message VALUES ('m1', 'ses_2', 1, '{"role": "user"}');
        INSERT INTO part VALUES ('p1', 'm1', 'ses_2', 1, '{"type": "text", "text": "Which way?"}');
    """)  # fmt: skip


CASES = {case: (name, data) for case, name, data in cases()}

RELEASED_IDS = {
    "claude": "b5f55e0a8da031023782fb7cd5e57892",
    "codex": "d2088977eadb8c2c1301dfb0f16e3341",
    "codex-bare": "d2088977eadb8c2c1301dfb0f16e3341",
    "pi": "a221bcf7cb1d2114a22675b627cfad6c",
    "cursor": "f81bcd97e6403a4d2212486996c11057",
    "kiro": "6d00d8b94b22e7709895b68cf2b63afa",
    "kiro-payloads": "ca4bfaa86143168a28a76a5b64bb518e",
    "kiro-header": "1e9e4237218372b0ff59198cb3914101",
    "gemini": "59dae42fd692ba57314d3f53f7578fa9",
    "openai-lines": "7cee61fe39b024590b270cf128614db7",
    "nested": "276f34e160119c5d6f322673e6cca811",
    "anthropic": "1c4456f8f960a17ed12d1577ba3f2b22",
    "openai": "ec6056c0e763ac1d157ce2b763f3beba",
    "responses": "7d5c490d08d409712c082f26f875e391",
    "google": "a5b7bb47fb65f1c093c732345070ef05",
    "speakers": "13cf76d8100069c224675b50246cb0d9",
    "sharegpt": "b7932cb83a4028c6012a76da608dc085",
    "preferences": "b7932cb83a4028c6012a76da608dc085",
    "wrapped": "75be52aedab08df58d10012bff688a19",
    "canonical": "6e14cf0292bdcc00ba77220d03c24d06",
    "cursor-bubbles": "0f3c39c355c422824090c0161c05e3f7",
    "cursor-messages": "0f3c39c355c422824090c0161c05e3f7",
    "kiro-ide": "742a44d178a3897ad0852485dca64079",
    "kiro-chat": "968686a8d4a5b36decfe93e97f77dbc6",
    "kiro-row": "742a44d178a3897ad0852485dca64079",
    "gemini-document": "59dae42fd692ba57314d3f53f7578fa9",
    "opencode": "b763075ebac3902015c34a4083560f4d",
    "chatgpt": "a2128228297325161d401f083b9ce354",
    "claude-ai": "bf2bc5518095f3be38c7236ec6f1b4b0",
    "claude named by a uuid": "43782699d83cedb0d508c05cc00fb277",
    "cursor named by a uuid": "9f86ce9d87c2d38aba8ece1d0c31b207",
    "kiro named by a uuid": "55e4537f952743ddd21ae4a699b04362",
    "claude subagent": "a31768d2f48c4cd9590eb72db0daf4df",
    "claude without id, plain": "948e459245a8c3c003f72e0491a0c746",
    "claude without id, wrapped": "9d95d0ebb35bfec06080ab3841752cb7",
    "claude without id, partly-wrapped": "a7a9a0e8b8125bb72280376fdd48da89",
    "claude without id, injected": "9d95d0ebb35bfec06080ab3841752cb7",
    "claude without id, unknown-tag": "9aeef77f28a3ca8ae3ac1965dc8c51dc",
    "claude without id, unknown-opening": "2fd3165c57a2f6572ae5d07e1474a472",
    "codex without id, plain": "56be1a1f70a59b1d2be0319882ffec27",
    "codex without id, wrapped": "f2155ce56488a64b1af26dc322dd96ff",
    "codex without id, partly-wrapped": "b1609227b58f8036bdfafd96bf33177d",
    "codex without id, injected": "f2155ce56488a64b1af26dc322dd96ff",
    "codex without id, unknown-tag": "9a49f2ac50d6d6ec254d3cf660d35629",
    "codex without id, unknown-opening": "96f01130425309373d4176442b4ef9a2",
    "pi without id, plain": "7fb1b734d19f7f9c7c113fa21d5bb048",
    "pi without id, wrapped": "b65540d846b802d44201c9755dafecda",
    "pi without id, partly-wrapped": "f9bf5bb838b358e9d44b83e41a3e2bfd",
    "pi without id, injected": "b65540d846b802d44201c9755dafecda",
    "pi without id, unknown-tag": "4695dc3e1a967dfa0022a4f9e643eb54",
    "pi without id, unknown-opening": "5f9eb7998c2213f91a47f0a419496b10",
    "cursor without id, plain": "0eb1b7a0aa4404a9803907531f6ce279",
    "cursor without id, wrapped": "e0fed7c0c2438e857127869493c074dc",
    "cursor without id, partly-wrapped": "bb544d3e0e626f56a74c44f65b176c98",
    "cursor without id, injected": "e0fed7c0c2438e857127869493c074dc",
    "cursor without id, unknown-tag": "e85a9e33e11e5f516fe61d643f22893e",
    "cursor without id, unknown-opening": "eae75f5c746cf2f67fb1209c3b916dca",
    "kiro without id, plain": "9f09ac8ec96ea4420d86e2cba8117d3e",
    "kiro without id, wrapped": "8ba46f4b049d8ef73461c4d0533c131b",
    "kiro without id, partly-wrapped": "0397062bbe703c2ecb14e0758d65e2b4",
    "kiro without id, injected": "8ba46f4b049d8ef73461c4d0533c131b",
    "kiro without id, unknown-tag": "87bb3b167ed6c724715b38472ae67097",
    "kiro without id, unknown-opening": "e397623e4661de56a77a497f9f27f2bb",
    "generic without id, plain": "418b9ad6a059de4132aafd0087571901",
    "generic without id, wrapped": "344f2a99d0f490017ce62faabe27c7a1",
    "generic without id, partly-wrapped": "8145fa0b5bc74b10498966c8f796b9cf",
    "generic without id, injected": "344f2a99d0f490017ce62faabe27c7a1",
    "generic without id, unknown-tag": "4a94f058be8a6e00f4fbe478d4a8df62",
    "generic without id, unknown-opening": "ca8b4d613d358f7b13586d91b41656c8",
    "document without id, plain": "32dba0b5d3e21de41185d5d25d77c25a",
    "document without id, wrapped": "6aa2160dc28930570b2e68dfc3204900",
    "document without id, partly-wrapped": "48796b9eef135dfa889ca5595b7fc3a1",
    "document without id, injected": "6aa2160dc28930570b2e68dfc3204900",
    "document without id, unknown-tag": "e98cc331b3963948ca0ddd709db8a26f",
    "document without id, unknown-opening": "56f8265d945ec4597496f2aa76ee3e2a",
    "canonical without id": "68dcb620d334fac0d3e0468d0dc951e7",
    "system prompt first": "ec6056c0e763ac1d157ce2b763f3beba",
    "one of many": "93c2f00d93aca9d8b1369a530fb8f4bc",
    "a secret that 1.0.0 knew": "e7381cebf22033b88062b61b0035ed38",
    "a secret that 1.0.0 missed": "da4188371dfe5df45f73d9aa3a18b3e4",
    "cursor markdown": "946361ff5280da67b84f459bc5d5e227",
    "cursor text": "0f3c39c355c422824090c0161c05e3f7",
    "cursor database": "0f3c39c355c422824090c0161c05e3f7",
    "kiro database": "742a44d178a3897ad0852485dca64079",
    "opencode database": "74c43ba7b65579f0c6e00f53b9fe3267",
}


def id_of(case, folder):
    name, data = CASES[case]
    log = samples.read_file(folder / name, data).log
    return original_id(log.agent, log.identity)


@pytest.mark.parametrize("case", CASES)
def test_a_log_has_the_id_that_release_1_0_0_gave_it(case, tmp_path):
    assert id_of(case, tmp_path).startswith(RELEASED_IDS[case])


def test_a_store_uses_those_ids(store, tmp_path):
    case = "generic without id, wrapped"
    name, data = CASES[case]
    store.add(samples.write(tmp_path / name, data))
    assert store.ls()[0].id.startswith(RELEASED_IDS[case])
