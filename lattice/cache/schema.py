"""The catalog's tables."""

from collections.abc import Iterable
from itertools import product
from typing import get_args

from objects_format.derived import Kind, Role

CACHE_VERSION = 4
"""Raise this whenever the tables, the terms or the vectors change."""

# An event's id is its version's slot, then its lane, then its place in that lane. Prose has a lane
# of its own, so that the turn before or after a message is its id plus or minus one. `turn` is the
# place in that lane of the first message after an event. A chunk's events have the ids from its
# `first_prose` up to its `end_prose`, and likewise in the other lane.
PLACE_BITS = 27
SLOT_BITS = PLACE_BITS + 1
OTHER_LANE = 1 << PLACE_BITS

SORTS = {sort: number for number, sort in enumerate(product(get_args(Role), get_args(Kind)))}
"""An event's role and kind are stored as one number."""

RECORD_DIGITS = 7
"""A record is found by so many digits of its id, and then told from others by its bytes."""


def record_number(record_id: str) -> int:
    return int(record_id[:RECORD_DIGITS], 16)


def record_list(record_ids: Iterable[str]) -> bytes:
    """A chunk's `records`. Scanning these is quick, and an index of them would be a sixth of the catalog."""
    return bytes.fromhex("".join(f"0{record_id[:RECORD_DIGITS]}" for record_id in record_ids))


def is_prose(role: str, kind: str) -> bool:
    return kind == "message" and role in ("user", "assistant")


def call_name(session: str | None, call: str | None) -> str | None:
    """What joins an observation to its tool result in a log. A call's id is unique only in its session."""
    return f"{session} {call}" if session and call else None


# `results` says where a log has the result of a tool call. Its `name` is the observation that a receipt
# there stands for, or else the `call_name`, which is also what `observations.call` holds.
SCHEMA = f"""
PRAGMA synchronous = NORMAL;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE state (signature TEXT, head BLOB, tree BLOB, pending TEXT, passages INTEGER);
INSERT INTO state VALUES ('', NULL, NULL, '', 0);
CREATE TABLE damage (message TEXT PRIMARY KEY);
CREATE TABLE sorts (id INTEGER PRIMARY KEY, role TEXT, kind TEXT, prose INTEGER);
INSERT INTO sorts VALUES {", ".join(str((n, *sort, is_prose(*sort))) for sort, n in SORTS.items())};
CREATE TABLE conversations (
    id TEXT PRIMARY KEY, agent TEXT, title TEXT, events INTEGER, start INTEGER, end INTEGER,
    versions INTEGER, parent TEXT, sources TEXT
) WITHOUT ROWID;
CREATE TABLE versions (
    slot INTEGER PRIMARY KEY, conversation TEXT, version TEXT, age INTEGER, agent TEXT,
    path TEXT, pointer TEXT, line INTEGER, session TEXT, parent TEXT, cwd TEXT
);
CREATE INDEX versions_by_session ON versions (session);
CREATE INDEX versions_by_conversation ON versions (conversation);
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY, slot INTEGER, name TEXT, blob BLOB, spans BLOB, derived BLOB,
    first_line INTEGER, first_prose INTEGER, first_other INTEGER, end_prose INTEGER, end_other INTEGER,
    records BLOB
);
CREATE INDEX chunks_by_slot ON chunks (slot);
CREATE TABLE events (
    id INTEGER PRIMARY KEY, chunk INTEGER, turn INTEGER, key INTEGER, record INTEGER, start INTEGER,
    line INTEGER, number INTEGER, sort INTEGER, time INTEGER, tool TEXT, echo INTEGER, length INTEGER,
    asks INTEGER, name TEXT, fact TEXT, own INTEGER
);
CREATE INDEX events_by_key ON events (key);
CREATE INDEX events_by_fact ON events (fact) WHERE fact IS NOT NULL;
CREATE TABLE results (name TEXT, slot INTEGER, chunk INTEGER, start INTEGER, line INTEGER, turn INTEGER);
CREATE INDEX results_by_name ON results (name);
CREATE INDEX results_by_chunk ON results (chunk);
CREATE TABLE vectors (key INTEGER, start INTEGER, vector BLOB, UNIQUE (key, start));
CREATE TABLE artifacts (id TEXT PRIMARY KEY, key INTEGER, size INTEGER) WITHOUT ROWID;
CREATE INDEX artifacts_by_key ON artifacts (key);
CREATE TABLE observations (
    id TEXT PRIMARY KEY, artifact TEXT, time INTEGER, agent TEXT, tool TEXT, pending INTEGER,
    session TEXT, call TEXT, cwd TEXT
) WITHOUT ROWID;
CREATE INDEX observations_by_cwd ON observations (cwd);
CREATE INDEX observations_by_artifact ON observations (artifact);
CREATE INDEX observations_pending ON observations (pending) WHERE pending;
COMMIT;
"""
