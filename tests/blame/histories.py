"""Builds a checkout and the sessions that wrote it. Times are hours after the start of March 2026."""

import os
import subprocess
from datetime import UTC, datetime, timedelta

from tests.support import jsonl, tool_result, tool_use, write

BACKOFF = """def backoff(attempt, ceiling=MAX_DELAY_SECONDS):
    delay = min(BASE_DELAY_SECONDS * 2**attempt, ceiling)
    return random.uniform(0, delay)
"""
UPLOAD = """def upload(path, bucket):
    with path.open("rb") as stream:
        response = gateway.put(bucket, path.name, stream)
    response.raise_for_status()
    return response.headers["etag"]
"""
BY_HAND = "TYPED_BY_A_PERSON = 'without any agent'\n"


def at(hour):
    return (datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=hour)).strftime("%Y-%m-%dT%H:%M:%SZ")


def wrote(path, content, result="File created successfully"):
    return "Write", {"file_path": path, "content": content}, result


def edited(path, old, new, result="The file has been updated."):
    return "Edit", {"file_path": path, "old_string": old, "new_string": new}, result


def ran(command, result=""):
    return "Bash", {"command": command}, result


def session_records(name, hour, cwd, *steps):
    """A Claude Code log. A step is a prompt, ("said", text) or a call. A result with "error" in it fails."""
    records = []

    def add(role, content):
        number = len(records)
        place = {"uuid": f"{name}/{number}", "parentUuid": f"{name}/{number - 1}" if number else None}
        about = {"type": role, "sessionId": name, "cwd": str(cwd), "timestamp": at(hour + number / 3600)}
        records.append(place | about | {"message": {"role": role, "content": content}})

    for step in steps:
        if isinstance(step, str):
            add("user", step)
        elif step[0] == "said":
            add("assistant", step[1])
        else:
            call = f"toolu_{name}_{len(records):012}"
            add("assistant", tool_use(call, step[0], **step[1]))
            add("user", [tool_result(call, step[2])[0] | {"is_error": "error" in step[2]}])
    return records


class History:
    """A git checkout at `root`, and a store of the sessions that worked on it."""

    def __init__(self, store, root):
        self.store, self.root = store, root
        root.mkdir(exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, hour=0, committed=None):
        dates = {"AUTHOR": at(hour), "COMMITTER": at(committed or hour)}
        environment = {"GIT_CONFIG_NOSYSTEM": "1"}
        for who, date in dates.items():
            environment |= {
                f"GIT_{who}_NAME": "Dev",
                f"GIT_{who}_EMAIL": "dev@example.com",
                f"GIT_{who}_DATE": date,
            }
        command = ["git", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, env=os.environ | environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().strip()

    def commit(self, hour, files, *options, committed=None):
        """Commits files, given by path. None deletes one."""
        for path, content in files.items():
            (self.root / path).unlink() if content is None else write(self.root / path, content)
        self.git("add", "--", *files)
        self.git("commit", "-qm", "Change", *options, hour=hour, committed=committed)

    def session(self, name, hour, *steps, cwd=None):
        """Adds a session whose first prompt is its name."""
        self.add(name, session_records(name, hour, cwd or self.root, name, *steps))

    def add(self, name, records):
        self.store.add(write(self.root.parent / "logs" / f"{name}.jsonl", jsonl(*records)))

    def prompts(self, file):
        """The prompt behind each line of a file."""
        return [line.prompt for line in self.store.blame(file, folder=self.root).lines]

    def why(self, target="HEAD"):
        """The number of lines by each conversation, under its title."""
        return {
            writer.title: writer.lines for writer in self.store.why(target, folder=self.root).conversations
        }
