import json
import random
from urllib.parse import quote

import pytest

from lattice.errors import InvalidArgument
from objects_format import chunking
from tests.removal.support import SECRET, assert_invariants, files, machine, opened, snapshot_ids, tree
from tests.support import (
    assert_sound,
    canonical,
    claude_log,
    git,
    has,
    holds,
    lattice,
    say,
    tool_use,
    write,
)

TOKEN = "ghp_" + "Zq7Lm2Xv9Rt4" * 3


def test_the_secret_goes_from_every_place_and_the_rest_stays(store, home):
    log = write(home / SECRET / "a.jsonl", claude_log(SECRET, f"{SECRET} is the word", "noted") + "{broken\n")
    store.add(log, message=f"Import {SECRET}")
    other = say(store, "b", "run it", tool_use("call", "Bash", command=f"login {SECRET}"))
    store.tag(f"with-{SECRET}")
    result = store.put(f"env: {SECRET} found", arguments={"grep": SECRET}, session=SECRET)
    store.lease(SECRET)
    store.warn(f"could not read {SECRET}")
    store.add_later(log)
    cited, before = store.search("is the word").results[0].id, snapshot_ids(store)
    report = store.redact(SECRET)
    assert (report.records, report.artifacts) == (3, 1) and not holds(store.path, SECRET)
    assert snapshot_ids(store)[1:] == before and [tag.name for tag in store.tags()] == ["with-REDACTED"]
    assert b"[REDACTED:secret] is the word" in store.raw(cited)
    assert store.raw(result.artifact) == store.raw(result.observation) == b"env: [REDACTED:secret] found"
    assert store.add(other).snapshot is None and store.put(SECRET).redactions == 1
    assert not holds(store.path, SECRET)
    assert store.add(log).conversations == 0
    assert_sound(store)
    assert_invariants(store)


def side_file(home, name):
    write(home / "a" / "tool-results" / f"{name}.txt", "the long okapi output")
    return write(home / "a.jsonl", claude_log("a", "run it"))


def key_of_a_conversation(home, name):
    chats = {key: [{"role": "user", "content": f"the okapi {n}"}] for n, key in enumerate([name, "other"])}
    return write(home / "chats.json", json.dumps({"chats": chats}))


def key_of_a_message(home, name):
    message = {"id": "m", "author": {"role": "user"}, "content": {"content_type": "text", "parts": ["okapi"]}}
    chat = {"conversation_id": "c", "mapping": {name: {"message": message}}}
    return write(home / "conversations.json", json.dumps([chat]))


@pytest.mark.parametrize("write_log", [side_file, key_of_a_conversation, key_of_a_message])
@pytest.mark.parametrize("how", ["redact", "rules", "rescan"])
def test_a_secret_goes_from_the_name_of_a_records_place(store, home, write_log, how):
    secret = SECRET if how == "redact" else TOKEN
    log = write_log(home, secret)
    store.add(log, redact=how != "rescan")
    if how != "rules":
        assert holds(store.path, secret)
        assert (store.redact(secret) if how == "redact" else store.redact(rescan=True)).labels
    assert not holds(store.path, secret) and has(store, "okapi")
    assert store.add(log, force=True).events_added == 0 and not holds(store.path, secret)
    assert all(info.versions == 1 for info in store.ls()) and store.verify(sources=True).problems == []


def test_each_spelling_goes(store):
    secret = 'zebra"fjörd/quartz\\9'
    say(store, "a", f"plain {secret}", json.dumps({"nested": secret}), f"https://x/?key={quote(secret)}")
    assert store.redact(secret).records == 3 and not holds(store.path, "quartz")
    assert all(json.loads(line) for line in b"".join(store.export(store.ls()[0].id)).splitlines())


@pytest.mark.parametrize("seed", range(4))
def test_every_snapshot_becomes_what_fresh_imports_would_store(store, home, monkeypatch, seed):
    for name, size in (("MIN_BYTES", 600), ("MAX_BYTES", 1500), ("_MEAN_BYTES_PAST_MIN", 600)):
        monkeypatch.setattr(chunking, name, size)
    chance, secret = random.Random(seed), SECRET * 8  # Long enough to take a record below MAX_BYTES.
    texts = [
        f"{n} " + "word " * chance.choice([1, 9, 240, 270]) + secret * (chance.random() < 0.3)
        for n in range(30)
    ]
    with machine(home, "fresh") as fresh:
        fresh.redact(secret)
        for count in (7, 8, 20, 30):
            messages = [{"role": "user", "content": text} for text in texts[:count]]
            write(home / "logs/lines.jsonl", claude_log("lines", *texts[:count]))
            write(home / "logs/document.json", canonical("document", *messages))
            store.add(home / "logs")
            fresh.add(home / "logs")
        assert store.redact(secret).records
        assert git(store.path, "log", "--format=%T") == git(fresh.path, "log", "--format=%T")


def test_versions_that_differed_only_in_the_secret_become_one(store):
    say(store, "a", f"it is {SECRET}")
    say(store, "a", "it is [REDACTED:secret]", "and more")
    store.redact(SECRET)
    with opened(store) as repository:
        (conversation,) = repository.contents(repository.head()).all_conversations()
        assert len(conversation.versions) == 1
    assert_sound(store)


def test_a_citation_outlives_two_cleanings(store):
    say(store, "a", f"first {SECRET} then hunter2hunter2 at last")
    cited = store.search("at last").results[0].id
    store.redact(SECRET)
    store.redact("hunter2hunter2")
    assert b"first [REDACTED:secret] then [REDACTED:secret] at last" in store.raw(cited)


def test_a_rescan_stores_what_the_rules_would_have(store, home):
    log = write(
        home / "a.jsonl", claude_log("a", f"use {TOKEN}", "postgres://app:postgres@db", "we like postgres")
    )
    store.add(log, redact=False)
    assert store.redact(rescan=True).records == 2
    assert not holds(store.path, TOKEN) and has(store, "we like postgres")
    with machine(home, "fresh") as fresh:
        fresh.add(log)
        assert tree(store) == tree(fresh)
    assert store.redact(rescan=True).records == 0


def test_repeating_it_or_a_dry_run_changes_nothing(store):
    say(store, "a", f"it is {SECRET}")
    store.put(SECRET)
    before = files(store)
    assert store.redact(SECRET, dry_run=True).artifacts == 1 and files(store) == before
    store.redact(SECRET)
    refs = git(store.path, "show-ref")
    assert store.redact(SECRET).records == 0 and git(store.path, "show-ref") == refs


@pytest.mark.parametrize(("secret", "cause"), [("short", "guessed"), (" " * 9, "empty"), (None, "nothing")])
def test_a_useless_secret_is_refused(store, secret, cause):
    with pytest.raises(InvalidArgument, match=cause):
        store.redact(secret)


def test_the_command_reads_standard_input_and_never_prints_the_secret(store):
    say(store, "a", f"it is {SECRET}")
    runs = [
        lattice("redact", stdin=SECRET, exits=2),
        lattice("redact", "--yes", SECRET, exits=2),
        lattice("redact", "--yes", stdin=f"{SECRET}\r\n"),
    ]
    assert not any(SECRET.encode() in run.stdout + run.stderr for run in runs)
    assert b"Cleaned 1 record." in runs[-1].stdout and b"Rotate the secret" in runs[-1].stdout


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_each_line_is_a_secret_whether_they_stand_together_or_apart(store, ending):
    say(store, "a", "tangerine-4417\nclementine-9921", "just clementine-9921")
    report = store.redact(ending.join(["\ufefftangerine-4417", "", " clementine-9921", ""]))
    assert report.missing == [] and not holds(store.path, "tangerine") and not holds(store.path, "clementine")


def test_a_key_of_several_lines_goes_with_its_short_last_line(store, home):
    body = ["Qm9keU9mVGhlS2V5" * 4, "U2Vjb25kTGluZQzz" * 4, "Zq9="]
    lines = ["-----BEGIN VAULT SHARE-----", *body, "-----END VAULT SHARE-----"]
    log = claude_log("a", "\r\n".join(lines), f"2\t{body[0]}", "It opens with -----BEGIN VAULT SHARE-----")
    store.add(write(home / "a.jsonl", log), redact=False)
    assert store.redact("\n".join(lines)).missing == []
    assert not any(holds(store.path, line) for line in body) and has(store, "BEGIN VAULT SHARE")


def test_a_short_line_is_refused_and_nothing_is_removed(store):
    say(store, "a", f"it is {SECRET}", "or pin")
    with pytest.raises(InvalidArgument, match="Line 2"):
        store.redact(f"{SECRET}\npin")
    assert has(store, SECRET)


def test_the_command_shows_where_and_names_the_line_that_is_nowhere(store, home):
    store.add(write(home / SECRET / "a.jsonl", claude_log("a", "hello", f"it is {SECRET}")))
    artifact = store.put(SECRET).artifact
    planned = lattice("redact", "--dry-run", stdin=SECRET).stdout.decode()
    assert "a.jsonl:2" in planned and artifact[:10] in planned and SECRET not in planned
    done = lattice("redact", "--yes", stdin=f"{SECRET}\nmistyped-secret\n", exits=1)
    assert b"line 2 " in done.stderr and b"mistyped" not in done.stderr and not holds(store.path, SECRET)
