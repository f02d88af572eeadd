import json
import secrets
import sqlite3
from contextlib import closing

import pytest

from lattice.sources.model import ReadProblem, Skipped
from tests.sources.samples import (
    ANSWER,
    ASK,
    BUBBLES,
    CWD,
    EVERYTHING,
    KIRO_PAIRS,
    OPENCODE,
    SESSION,
    TALK,
    WHEN_MS,
    WORK,
    document,
    read_bytes,
    read_file,
    text,
    write,
)

SECRET = secrets.token_hex(12)
KEY_VALUE = ("key TEXT UNIQUE ON CONFLICT REPLACE", "value BLOB")


def fill(database, **tables):
    """Each table is its columns and then its rows. Objects are stored as JSON."""
    for name, (columns, *rows) in tables.items():
        database.execute(f"CREATE TABLE IF NOT EXISTS {name} ({', '.join(columns)})")
        values = [[json.dumps(value) if isinstance(value, dict) else value for value in row] for row in rows]
        database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", values)
    database.commit()


def create(path, **tables):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        fill(database, **tables)
    return path


def composer(**members):
    order = [{"bubbleId": bubble["bubbleId"]} for bubble in BUBBLES]
    return f"composerData:{SESSION}", {"name": "Directions", "fullConversationHeadersOnly": order, **members}


@pytest.fixture
def cursor(tmp_path):
    keys = {
        "blobEncryptionKey": SECRET,
        "aEncryptionKey": {"k": SECRET},
        "s": json.dumps({"encryptionKey": SECRET}),
    }
    bubbles = [(f"bubbleId:{SESSION}:{bubble['bubbleId']}", {**bubble, **keys}) for bubble in BUBBLES]
    return create(
        tmp_path / "User/globalStorage/state.vscdb",
        ItemTable=[KEY_VALUE, ("cursorAuth/accessToken", SECRET)],
        cursorDiskKV=[
            KEY_VALUE,
            composer(**keys),
            *bubbles,
            (f"bubbleId:{SESSION}:v", None),
            ("composerData:new", None),
        ],
    )


def test_cursor_bubbles_come_in_order_and_without_keys(cursor):
    reading = read_file(cursor)
    assert (reading.said, reading.log.title, reading.log.identity) == (EVERYTHING, "Directions", (SESSION,))
    assert SECRET.encode() not in reading.bodies[0] and reading.errors == reading.others == []


def test_reading_leaves_a_database_and_its_folder_untouched(cursor):
    before = cursor.read_bytes()
    read_file(cursor)
    assert cursor.read_bytes() == before and list(cursor.parent.iterdir()) == [cursor]


def test_a_live_database_is_read_with_its_log_and_a_new_title_changes_no_record(cursor):
    before = read_file(cursor).records
    with closing(sqlite3.connect(cursor)) as live:
        fill(live, cursorDiskKV=[KEY_VALUE, composer(name="Renamed"), (f"bubbleId:{SESSION}:a", BUBBLES[0])])
        live.execute("BEGIN IMMEDIATE")
        reading = read_file(cursor)
        assert (reading.log.title, reading.records[:-1]) == ("Renamed", before)
        assert read_file(cursor, allowed=lambda path: False).records == before
        assert read_file(cursor.with_name("state.vscdb-wal")).others[0].companion


def test_cursor_workspaces_give_the_folder_and_hold_old_chats(cursor):
    workspace = cursor.parents[1] / "workspaceStorage/1f"
    write(workspace / "workspace.json", document({"folder": "file:///home/dev/my%20app"}))
    tabs = [
        {"tabId": "t", "bubbles": [{"type": "user", "text": ASK}, {"type": "ai", "rawText": ANSWER}]},
        {"bubbles": []},
    ]
    chats = ("workbench.panel.aichat.view.aichat.chatdata", {"tabs": tabs})
    listing = ("composer.composerData", {"allComposers": [{"composerId": SESSION}]})
    old = read_file(create(workspace / "state.vscdb", ItemTable=[KEY_VALUE, chats, listing]))
    assert (old.said, old.others) == (TALK, [])
    assert old.log.cwd == read_file(cursor).log.cwd == "/home/dev/my app"
    assert read_file(cursor, allowed=lambda path: False).log.cwd is None


def test_cursor_bubbles_inside_their_conversations_row(tmp_path):
    assert (
        read_file(create(tmp_path / "db", cursorDiskKV=[KEY_VALUE, composer(conversation=BUBBLES)])).said
        == EVERYTHING
    )


def test_opencode_sessions_without_the_rest(tmp_path):
    parts = [(f"p{n}{k}", f"m{n}", part) for n, m in enumerate(OPENCODE) for k, part in enumerate(m["parts"])]
    path = create(
        tmp_path / "opencode.db",
        credential=[["value"], [SECRET]],
        session=[
            ("id", "parent_id", "directory", "share_url"),
            ("ses_1", None, CWD, SECRET),
            ("ses_2", "ses_1", CWD, None),
        ],
        message=[
            ("id", "session_id", "time_created", "data"),
            *((f"m{n}", "ses_1", n, m["info"]) for n, m in enumerate(OPENCODE)),
        ],
        part=[("id", "message_id", "data"), *parts],
        session_message=[
            ("id", "session_id", "type", "time_created", "data"),
            ("a", "ses_2", "user", 1, {"text": ASK}),
            ("b", "ses_2", "assistant", 2, {"content": [text(ANSWER)]}),
        ],
    )
    reading = read_file(path)
    assert reading.said == EVERYTHING + TALK and reading.events[0].time == WHEN_MS
    assert [(log.cwd, log.parent) for log in reading.logs] == [(CWD, None), (CWD, ("ses_1",))]
    assert SECRET.encode() not in b"".join(reading.bodies)


def test_kiro_conversations(tmp_path):
    reading = read_file(create(tmp_path / "data.sqlite3", conversations_v2=[KEY_VALUE, (CWD, KIRO_PAIRS)]))
    assert (reading.log.agent, reading.said) == ("kiro", WORK)


def test_another_programs_database_is_unread(tmp_path):
    assert [type(found) for found in read_file(create(tmp_path / "db", conversations=[["id"]])).others] == [
        Skipped
    ]


def test_a_damaged_or_piped_database_is_a_problem(cursor):
    assert "give its path" in read_bytes(cursor.read_bytes()).others[0].reason
    assert [type(found) for found in read_file(cursor, cursor.read_bytes()[:3000]).others] == [ReadProblem]
