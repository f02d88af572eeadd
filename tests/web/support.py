"""An HTTP client, and logs that have everything that the page can show."""

import base64
import json
import struct
import subprocess
import threading
import zlib
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from lattice.web.server import Server
from tests.support import claude_record, jsonl, long_output, tool_result, tool_use, write

CODE = "def retry_delay(attempt):\n    return min(30, 2**attempt)\n"


class Client:
    """It follows no redirect."""

    def __init__(self, port):
        self.port, self.cookie = port, ""

    def get(self, path, method="GET", **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        given = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, headers={"Cookie": self.cookie} | given)
        reply = connection.getresponse()
        reply.data = reply.read()
        reply.text = reply.data.decode(errors="replace")
        connection.close()
        return reply

    def enter(self, url):
        self.cookie = self.get(f"/?{urlsplit(url).query}").getheader("Set-Cookie").split(";")[0]
        return self


@contextmanager
def serving(store):
    server = Server(store.path, store.path.parent)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


def png(width):
    """A black line of pixels."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, 1, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(width + 1))) + chunk(b"IEND", b"")
    )


def image(data, media_type="image/png"):
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
    return {"type": "image", "source": source}


def turns(store, session, *contents, **fields):
    """Records of the person and the agent in turn, who work in the store's project."""
    return [
        claude_record(session, n, "assistant" if n % 2 else "user", content)
        | {"cwd": str(store.path.parent), "parentUuid": f"{session}/{n - 1}" if n else None}
        | fields
        for n, content in enumerate(contents)
    ]


def add(store, name, records):
    """Adds a log, and returns its conversation's id."""
    path = write(store.path.parent.parent / "logs" / f"{name}.jsonl", jsonl(*records))
    store.add(path)
    return next(info.id for info in store.ls() if str(path) in info.sources)


def track(store, files):
    """Makes the store's project a checkout, in which git tracks these files."""
    project = store.path.parent
    for name, content in files.items():
        write(project / name, content)
    for arguments in (["init", "-q"], ["add", "--", *files]):
        subprocess.run(["git", "-C", project, *arguments], check=True)


def full_session(store):
    """Adds a session with an image, thinking, an edit, a failure, a receipt, a subagent and a rewind."""
    receipt = store.put(long_output("gateway", "the buried wombat", lines=4000), tool="Bash").content
    records = turns(
        store,
        "shop",
        [{"type": "text", "text": "Why do uploads stall?"}, image(png(7))],
        [
            {"type": "thinking", "thinking": "Perhaps they retry in lockstep."},
            {"type": "text", "text": "They retry **together**:\n\n```python\nwhile True: send()\n```"},
        ],
        "Add a backoff, please.",
        tool_use("c1", "Write", file_path=str(store.path.parent / "src/retry.py"), content=CODE),
        tool_result("c1", "File created."),
        tool_use("c2", "Bash", command="make lint"),
        [tool_result("c2", "make: no rule for lint")[0] | {"is_error": True}],
        tool_use("c3", "Bash", command="make test"),
        tool_result("c3", receipt),
        tool_use("c4", "Task", description="Review", prompt="Review the backoff for mistakes."),
        tool_result("c4", "It is sound."),
        "The backoff is in.",
        "Delete the tests.",
        "They are gone.",
        "Keep the tests.",
        "They stay.",
    )
    records[14]["parentUuid"] = records[12]["parentUuid"]
    conversation = add(store, "shop", records)
    task = turns(
        store, "shop", "Review the backoff for mistakes.", "Sound.", isSidechain=True, agentId="a1b2c3d"
    )
    task = json.loads(json.dumps(task).replace('"shop/', '"task/').replace(":00:0", ":00:1"))
    add(store, "shop/subagents/agent-a1b2c3d", task)
    track(store, {"src/retry.py": "import random\n" + CODE, "README.md": "Shop\n"})
    return conversation


def long_session(store, prompts=200):
    texts = (text for n in range(prompts) for text in (f"Question {n} of many?", f"Answer {n}, word{n}x."))
    return add(store, "long", turns(store, "long", *texts))
