import pytest

from lattice import InvalidArgument
from tests.sessions.logs import SESSION, Claude, a_days_work, subagent


def titles(store, **filters):
    return [info.title for info in store.ls(**filters)]


def test_a_row_says_what_a_session_did(store):
    a_days_work().save(store)
    (info,) = store.ls()
    assert (info.session, info.cwd, info.branch, info.hosts) == (SESSION, "/srv/shop", "backoff", ["laptop"])
    assert (info.prompts, info.files) == (1, 1)


def test_a_row_follows_a_growing_log_and_a_second_host(store, monkeypatch):
    log = a_days_work()
    log.save(store)
    log.members["gitBranch"] = "main"
    log.user("And the downloader.").edits("/srv/shop/src/download.py").save(store)
    monkeypatch.setenv("LATTICE_HOST", "desktop")
    log.save(store, "copy")
    (info,) = store.ls()
    assert (info.prompts, info.files, info.branch, info.hosts) == (2, 2, "main", ["desktop", "laptop"])
    assert store.ls(branch="backoff") == store.ls(host="Desktop") == [info]


ROOTED = pytest.mark.posix("an absolute path without a drive")


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"until": "2026-03-01"}, ["Make the uploader back off."]),
        ({"since": "2026-03-02"}, ["Rename it."]),
        pytest.param({"project": "/srv/shop"}, ["Make the uploader back off."], marks=ROOTED),
        pytest.param({"project": "/srv"}, ["Rename it.", "Make the uploader back off."], marks=ROOTED),
        ({"branch": "backoff", "agent": "claude"}, ["Make the uploader back off."]),
        ({"branch": "backoff", "since": "2026-03-02"}, []),
        ({"branch": "HEAD"}, []),
        ({"host": "desktop"}, []),
        ({"agent": "codex"}, []),
        ({"file": "retry.py"}, ["Rename it.", "Make the uploader back off."]),
        ({"file": "./src/retry.py"}, ["Make the uploader back off."]),
        ({"file": "/srv/shop/src/retry.py"}, ["Make the uploader back off."]),
        ({"file": "lib/retry.py"}, ["Rename it."]),
        ({"file": "/src/retry.py"}, []),
        ({"file": "try.py"}, []),
        ({"file": "other.py"}, []),  # That edit failed.
    ],
)
def test_filters(store, filters, expected):
    a_days_work().save(store)
    other = Claude("s2", "2026-04-10", cwd="/srv/shop-clinic", gitBranch="HEAD")
    other.user("Rename it.").edits("C:\\shop\\lib\\retry.py").save(store)
    assert titles(store, **filters) == expected


def test_a_session_that_was_idle_throughout_a_period_is_not_in_it(store):
    log = Claude().user("Begin.")
    for log.day in ("2026-03-05", "2026-03-09"):
        log.user("Go on.")
    log.save(store)
    assert titles(store, since="2026-03-05", until="2026-03-05") == ["Begin."]
    assert titles(store, since="2026-03-06", until="2026-03-08") == []


def test_wrong_filters_are_refused(store):
    for filters in ({"agent": "nobody"}, {"since": "soon"}, {"since": "2026-03-02", "until": "2026-03-01"}):
        with pytest.raises(InvalidArgument):
            store.ls(**filters)
    with pytest.raises(TypeError, match="brunch"):
        store.ls(brunch="main")


def test_a_subagent_is_folded_once_its_parent_is_stored_and_matches_for_it(store):
    child = subagent("a1b2c3d").user("Who calls it?").edits("/srv/shop/src/caller.py").save(store)
    assert [session.conversation.id for session in store.sessions().sessions] == [child]
    other = Claude("s2").user("Rename it.").save(store)
    listed = store.sessions()
    assert ([session.conversation.id for session in listed.sessions], listed.orphans) == ([other], 1)

    parent = a_days_work().save(store)
    (session,) = store.sessions(file="caller.py").sessions
    assert (session.conversation.id, [info.id for info in session.subagents]) == (parent, [child])
    assert [info.id for info in store.ls(file="caller.py")] == [child]
    assert store.sessions().orphans == 0 and store.stats().totals.sessions == 2


def test_the_folders_to_choose_from_ignore_the_filter(store):
    a_days_work().save(store)
    listed = store.sessions(agent="codex")
    assert (listed.sessions, listed.folders) == ([], ["/srv/shop"])
