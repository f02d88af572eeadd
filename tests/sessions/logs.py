"""Logs of sessions that did some work."""

from tests.support import claude_record, jsonl, tool_result, tool_use, write

SESSION = "11111111-2222-4333-8444-555555555555"


def usage(output, model="opus", reply=None):
    """The members that give a Claude Code message its tokens."""
    counts = {"input_tokens": 10, "cache_creation_input_tokens": 100, "cache_read_input_tokens": 1000}
    return {"id": reply, "model": model, "usage": counts | {"output_tokens": output}}


class Claude:
    """Builds a Claude Code log, a second a record."""

    def __init__(self, session=SESSION, day="2026-03-01", **members):
        self.session, self.day, self.members, self.records = session, day, members, []

    def add(self, role, content, **message):
        record = claude_record(self.session, len(self.records), role, content, self.day) | self.members
        record["message"] |= message
        record["parentUuid"] = self.records[-1]["uuid"] if self.records else None
        self.records.append(record)
        return self

    def user(self, text):
        return self.add("user", text)

    def says(self, text, **message):
        return self.add("assistant", text, **message)

    def calls(self, tool, output, *, error=False, message=None, **arguments):
        call = f"toolu_{self.session[:4]}{len(self.records)}"
        self.add("assistant", tool_use(call, tool, **arguments), **(message or {}))
        return self.add("user", [tool_result(call, output)[0] | {"is_error": error}])

    def edits(self, path, old="DELAY = 2", new="DELAY = 30", *, error=False):
        output = "String to replace not found in file." if error else "The file has been updated."
        return self.calls("Edit", output, error=error, file_path=path, old_string=old, new_string=new)

    def save(self, store, name=None):
        """Writes the log beside the store, adds it, and returns the conversation's id."""
        path = write(store.path.parent / "logs" / f"{name or self.session}.jsonl", jsonl(*self.records))
        store.add(path)
        return next(info.id for info in store.ls() if str(path) in info.sources)


def subagent(name, session=SESSION):
    log = Claude(session, agentId=name, isSidechain=True)
    log.save = lambda store: Claude.save(log, store, f"{session}/subagents/agent-{name}")
    return log


def a_days_work():
    return (
        Claude(gitBranch="backoff")
        .user("Make the uploader back off.")
        .calls("Read", "1\tDELAY = 2\n2\tTRIES = 3", file_path="/srv/shop/src/retry.py")
        .edits("/srv/shop/src/other.py", error=True)
        .edits("/srv/shop/src/retry.py")
        .calls(
            "Task", "Nobody else.\nagentId: a1b2c3d", description="Find the callers", prompt="Who calls it?"
        )
        .calls("Bash", "[backoff 4f2a9c1] Back off\n 1 file changed", command="git commit -am 'Back off'")
        .says("The **cap** is in.", **usage(1200, reply="msg_last"))
    )


def codex(session, *totals, day="2026-03-01", **header):
    """A Codex log with a prompt and a reply for each running total of output tokens."""
    payloads = [
        ("session_meta", {"id": session, "cwd": "/srv/shop", **header}),
        ("turn_context", {"model": "gpt"}),
    ]
    for before, total in zip((0, *totals), totals, strict=False):
        content = [{"type": "input_text", "text": f"Go on to {total}."}]
        info = {
            "last_token_usage": {"output_tokens": total - before},
            "total_token_usage": {"output_tokens": total},
        }
        payloads.append(("response_item", {"type": "message", "role": "user", "content": content}))
        payloads += [("event_msg", {"type": "token_count", "info": info})] * 2
    return jsonl(
        *(
            {"timestamp": f"{day}T09:00:{second:02}Z", "type": kind, "payload": payload}
            for second, (kind, payload) in enumerate(payloads)
        )
    )
