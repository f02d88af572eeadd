"""Generates a folder of Claude Code logs, for those who have none to measure with.

    python tests/benchmarks/corpus.py FOLDER [MEGABYTES]

Prose is drawn from the docstrings of Python's standard library, and tool output from its source.
"""

import json
import random
import re
import sys
import sysconfig
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path


def material():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    sources = {path.name: path.read_text(encoding="utf-8", errors="replace") for path in files}
    return sources, re.findall(r"[A-Z][a-z]+(?: [a-z]+){5,20}\.", " ".join(sources.values()))


def turns(rng, sources, sentences):
    """Each turn's role and content, and what Claude Code restates beside a tool result."""
    for _ in range(rng.randint(1, 12)):
        yield "user", " ".join(rng.sample(sentences, 2)), None
        for _ in range(rng.randint(0, 10)):
            name, call = rng.choice(list(sources)), f"toolu_{rng.randbytes(12).hex()}"
            start = rng.randrange(len(sources[name]) + 1)
            output = sources[name][start : start + int(rng.lognormvariate(7, 1.3))]
            yield (
                "assistant",
                [{"type": "tool_use", "id": call, "name": "Read", "input": {"path": name}}],
                None,
            )
            yield (
                "user",
                [{"type": "tool_result", "tool_use_id": call, "content": output}],
                {"content": output},
            )
        yield "assistant", [{"type": "text", "text": " ".join(rng.sample(sentences, 6))}], None


def log_line(session, time, role, content, restated=None):
    record = {
        "type": role,
        "sessionId": session,
        "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{session} {time}")),
        "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "message": {"role": role, "content": content},
    }
    return json.dumps(record | ({"toolUseResult": restated} if restated else {})) + "\n"


def generate(folder, megabytes):
    rng, (sources, sentences), written = random.Random(0), material(), 0
    time = datetime(2026, 1, 1, tzinfo=UTC)
    folder.mkdir(parents=True, exist_ok=True)
    while written < megabytes * 1e6:
        session, time = str(uuid.UUID(bytes=rng.randbytes(16))), time + timedelta(hours=rng.random() * 8)
        said = enumerate(turns(rng, sources, sentences))
        log = "".join(log_line(session, time + timedelta(seconds=9 * n), *turn) for n, turn in said)
        written += (folder / f"{session}.jsonl").write_bytes(log.encode())
    return folder


if __name__ == "__main__":
    generate(Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 200)
