"""The JavaScript that Pi loads, driven by a stand-in for Pi."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from lattice import Store
from tests.install.test_setup import PI, install
from tests.support import write

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")

STAND_IN = """
import { EventEmitter } from "node:events";
const bus = new EventEmitter(), tools = [], handlers = [];
const pi = {
  events: { emit: (...a) => bus.emit(...a), on: (name, f) => (bus.on(name, f), () => bus.off(name, f)) },
  on: (type, handler) => type === "tool_result" && handlers.push(handler),
  registerTool: (tool) => tools.push(tool.name),
  registerCommand() {},
};
for (const loader of process.argv.slice(2)) await (await import(loader)).default(pi);
const sessionManager = { getSessionId: () => "s1", getSessionFile() {} };
const ctx = { cwd: process.cwd(), sessionManager, getSystemPrompt: () => "" };
const event = { type: "tool_result", toolName: "bash", content: [{ type: "text", text: "a crake" }] };
for (const handler of handlers) await handler(event, ctx);
console.log(JSON.stringify({ tools, handlers: handlers.length }));
"""


@pytest.mark.parametrize("order", [1, -1], ids=["global first", "project first"])
def test_the_projects_extension_wins_and_runs_once(store, home, order):
    with Store.init(home / "other") as other:
        install("pi", everywhere=True, store=other.path)
        install("pi")
        loaders = [home / ".pi/agent/extensions/lattice.js", Path.cwd() / PI][::order]
        modules = [write(home / f"{n}.mjs", path.read_text()).as_uri() for n, path in enumerate(loaders)]
        command = ["node", write(home / "pi.mjs", STAND_IN), *modules]
        seen = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout)
        assert seen["handlers"] == 1 and len(seen["tools"]) == len(set(seen["tools"])) == 4
        assert (store.status().observations, other.status().observations) == (1, 0)
