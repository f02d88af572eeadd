"""The table of edits follows a log, wherever its chunks end."""

from lattice.cache.tables.edits import Edits
from tests.blame.histories import BACKOFF, session_records, wrote
from tests.support import jsonl, write


def paths_after_adding(store, records):
    store.add(write(store.path.parent / "s.jsonl", jsonl(*records)))
    return [edit.path for edit in store._read(lambda cache: cache.table(Edits).named_like("A.py"))]


def test_an_edit_appears_once_when_its_result_does(store):
    prompt, call, result = session_records("s", 1, "/srv/shop", "Go.", wrote("src/a.py", BACKOFF))
    filler = session_records("filler", 2, "/srv/shop", *(("said", f"{n} " * 20_000) for n in range(30)))
    filler = [record | {"sessionId": "s"} for record in filler]
    assert paths_after_adding(store, [prompt, call, *filler]) == []
    assert store._read(lambda cache: cache.catalog.value("SELECT count(*) FROM chunks")) > 1
    assert paths_after_adding(store, [prompt, call, *filler, result]) == ["/srv/shop/src/a.py"]
    assert paths_after_adding(store, [prompt, call, *filler, result, call, result]) == ["/srv/shop/src/a.py"]


def test_a_result_that_is_logged_before_its_call(store):
    prompt, call, result = session_records("s", 1, "/srv/shop", "Go.", wrote("a.py", BACKOFF))
    assert paths_after_adding(store, [prompt, result, call]) == ["/srv/shop/a.py"]


def test_claudes_own_diff_replaces_what_the_call_asked_for(store):
    prompt, call, result = session_records(
        "s", 1, "/srv/shop", "Go.", wrote("a.py", "x = 1\ny = 2\n", "Done")
    )
    patch = [{"lines": [" x = 1", "-y = 0", "+y = 2"]}]
    result["toolUseResult"] = {"type": "update", "filePath": "/srv/shop/a.py", "structuredPatch": patch}
    paths_after_adding(store, [prompt, call, result])
    [edit] = store._read(lambda cache: cache.table(Edits).named_like("a.py"))
    assert (edit.diff, edit.is_whole_file) == (b" x=1\n-y=0\n+y=2", False)
