"""Finds the git commits that a conversation made, in what its commands printed."""

import re
from collections.abc import Iterable

from lattice.sources.model import Event

_COMMITTING = re.compile(r"\bgit\b[^\n;&|]*\b(?:commit|cherry-pick|revert)\b")
# As in "[main 4f2a9c1] Subject", "[main (root-commit) 4f2a9c1] Subject" and "[detached HEAD 4f2a9c1] ...".
# A result that is JSON has its line ends spelled out.
_ANNOUNCED = re.compile(r'(?m)(?:^|\\n|")\[[^\s\]]+(?: [^\n\]]{1,40})? ([0-9a-f]{7,64})\] ')
_LISTED = re.compile(r"(?m)^([0-9a-f]{7,64}) (?:\([^\n)]*\) )?(.{8,})$")
# Codex returns from a slow command, and gives the rest of its output to the calls that ask for that session.
_STILL_RUNNING = re.compile(r"(?m)^Process running with session ID (\d+)$")
_ASKED_SESSION = re.compile(r'\bsession_id"?: ?(\d+)')


def commits_made(events: Iterable[Event]) -> list[str]:
    """Returns the hashes of the commits, in order and as git printed them.

    Only the output of a command that commits is read, since any file or log may quote such a line.
    """
    commands: dict[str | None, str] = {}
    running: dict[str, str] = {}
    hashes: list[str] = []
    for event in events:
        if event.kind == "tool_call" and _COMMITTING.search(event.text):
            commands[event.call] = event.text
        elif event.kind == "tool_call" and running and (asked := _ASKED_SESSION.search(event.text)):
            commands[event.call] = running.pop(asked[1], "")
        elif event.kind == "tool_result" and (command := commands.pop(event.call, None)):
            hashes += _ANNOUNCED.findall(event.text) or _listed_after(command, event.text)
            running |= dict.fromkeys(_STILL_RUNNING.findall(event.text), command)
    return list(dict.fromkeys(hashes))


def _listed_after(command: str, output: str) -> list[str]:
    """Finds a quiet commit in the `git log --oneline` that followed it, by the subject in the command."""
    return [commit for commit, subject in reversed(_LISTED.findall(output)) if subject.strip() in command]
