"""Resuming Codex, which files a rollout under its date, whatever the working directory."""

import re
from collections.abc import Iterable
from pathlib import Path

from lattice.sources.agents.codex import codex_home
from lattice.sources.resuming import ResumeRules, StoredLog, is_plain_name
from lattice.sources.values import decode_object, dig, string

_NAME = r"rollout-([0-9]{4})-([0-9]{2})-([0-9]{2})T[0-9-]{9}"


def _name(log: StoredLog) -> str:
    """Returns the name that the rollout had, if it is still known: Codex's database remembers it.

    After a revert, a thread goes on in a rollout that has a second id in its name.
    """
    name = log.source[-1]
    if re.fullmatch(rf"{_NAME}{re.escape(log.session)}(?:_[0-9a-f-]+)?\.jsonl", name) and is_plain_name(name):
        return name
    return f"rollout-{log.started:%Y-%m-%dT%H-%M-%S}-{log.session}.jsonl"


def _log_path(log: StoredLog, cwd: Path) -> Path:
    """Looks for the rollout under any date, archived or compressed."""
    name = _name(log)
    pattern = re.sub(_NAME, "rollout-*-", name, count=1)
    for folder in ("sessions", "archived_sessions"):
        for suffix in ("", ".zst"):
            if copies := sorted((codex_home() / folder).rglob(pattern + suffix)):
                return copies[-1]
    return codex_home().joinpath("sessions", *re.findall(_NAME, name)[0], name)


def _repoint(header: bytes, base: Iterable[bytes]) -> bytes:
    """Corrects the byte offset at which a fork's history ends in its base, since a redaction moves it.

    Codex refuses an offset past the end, and loses the last turns to one that is too small.
    """
    end = dig(decode_object(header), "payload", "history_base", "end_ordinal_exclusive")
    offset = 0
    for line in base:
        offset += len(line)
        if isinstance(end, int) and decode_object(line).get("ordinal") == end - 1:
            return re.sub(rb'("end_byte_offset":\s*)[0-9]+', rb"\g<1>%d" % offset, header, count=1)
    return header


RULES = ResumeRules(
    folder=lambda cwd: codex_home() / "sessions",
    log_path=_log_path,
    command=lambda log, cwd, path: ["codex", "resume", log.session],
    base=lambda log: string(dig(log.header, "payload", "history_base", "thread_id")),
    repoint=_repoint,
)
