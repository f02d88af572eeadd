"""How things are named. Every id is BLAKE3 in lower-case hex."""

import re

from blake3 import blake3

OBSERVATION_PREFIX = "obs_"
OBSERVATION_ID = re.compile(r"obs_[0-9a-f]{24}")
CONTENT_ID = re.compile(r"[0-9a-f]{64}")


def content_id(data: bytes) -> str:
    """Returns the id of a record, chunk, artifact or version: the hash of its stored bytes."""
    return blake3(data).hexdigest()


def compound_id(domain: str, *parts: bytes | str) -> str:
    """Returns an id made from several parts.

    `domain` keeps ids of different kinds apart. Each part is hashed after its length, so that no two lists
    of parts share an id.
    """
    hasher = blake3()
    for part in (domain, *parts):
        data = part.encode("utf-8", "surrogatepass") if isinstance(part, str) else part
        hasher.update(b"%d:" % len(data))
        hasher.update(data)
    return hasher.hexdigest()


def conversation_id(agent: str, *identity: bytes | str) -> str:
    """Returns a conversation's id, from its agent and the log's own identity, never from the log's folder."""
    return compound_id("conversation", agent, *identity)


def revived_id(forgotten: str) -> str:
    """Returns the id under which a forgotten conversation is added again."""
    return compound_id("revived", forgotten)


def observation_id(artifact: str, session: str | None, call: str | None, time: int) -> str:
    """Returns an observation's id.

    A tool call keeps one id however often it is archived. Without a call id, the time tells results apart.
    """
    occasion = f"call {call}" if call else f"time {time}"
    return OBSERVATION_PREFIX + compound_id("observation", artifact, session or "", occasion)[:24]


def snapshot_id(root: str, time: int, host: str, parents: list[str]) -> str:
    """Returns a new snapshot's id. The snapshot keeps that id through every rewrite of history."""
    return compound_id("snapshot", root, str(time), host, *parents)
