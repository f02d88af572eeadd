import errno
import json
import os

import pytest

from lattice.store.leases import Leases
from lattice.store.pending import Pending
from lattice.vault import archive
from lattice.vault.counters import Counters, read_counters
from tests.support import holds, lattice, long_output

LOG = long_output("api")


@pytest.mark.parametrize(
    ("policy", "size", "error", "archived", "replaced"),
    [
        ("all", 0, False, True, False),
        ("all", 16384, False, True, False),
        ("all", 16385, False, True, True),
        ("errors-and-large", 16383, False, False, False),
        ("errors-and-large", 16384, False, True, False),
        ("errors-and-large", 5, True, True, False),
        ("off", 20000, True, False, False),
    ],
)
def test_policies_and_thresholds(store, policy, size, error, archived, replaced):
    store.configure("vault.archive_policy", policy)
    result = store.put("x" * size, error=error)
    assert (result.archived, result.replaced, result.warning) == (archived, replaced, None)
    assert (result.content == "x" * size) is not replaced


@pytest.mark.parametrize("options", [{"tool": "READ"}, {"replace": False}])
def test_some_results_are_archived_but_never_replaced(store, options):
    result = store.put(LOG, **options)
    assert (result.content, store.raw(result.observation)) == (LOG, LOG.encode())


def test_own_results_are_not_archived(store):
    assert not store.put(store.put(LOG).content).archived
    assert not store.put(LOG, tool="mcp__lattice__memory_get").archived
    assert not store.put(LOG, arguments={"command": "lattice show HEAD"}).archived


def test_one_call_has_one_receipt_whenever_it_is_put(store, monkeypatch):
    first = store.put(LOG, call="c")
    monkeypatch.setenv("LATTICE_NOW", "2031-01-01")
    assert store.put(LOG, call="c") == first
    assert store.put(LOG, call="d").observation != first.observation


def test_everything_about_a_call_is_cleaned_before_it_is_cut(store):
    secret = "ghp_" + "Qm7Xw2Lp9Rt4" * 3
    arguments = " " * (archive.FIELD_BYTES - 25) + secret + " x" * 5000
    result = store.put(f"{secret}\n{LOG}", tool=secret, session=secret, call=secret, arguments=arguments)
    assert result.redactions == 1 and secret not in result.content
    assert len(store.show(result.observation).observation.arguments.encode()) <= archive.FIELD_BYTES
    assert not holds(store.path, secret[:16])


def test_erasures_apply_to_new_results(store):
    store.forget(store.put(LOG).artifact)
    store.put("the door opens to marmalade-sky")
    store.redact("marmalade-sky")
    again = store.put(LOG)
    assert (again.archived, again.content) == (False, LOG) and "forget" in again.warning
    assert store.put("say marmalade-sky").redactions == 1 and not holds(store.path, "marmalade-sky")


def test_a_full_disk_lets_the_result_through(store, monkeypatch):
    def fsync(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    result = store.put(LOG)
    assert (result.archived, result.content) == (False, LOG) and "No space left" in result.warning
    assert "No space left" in (store.path / "warnings.jsonl").read_text()
    assert read_counters(store.path) == Counters(failures=1)


def test_a_held_lock_lets_the_result_through(store, monkeypatch):
    monkeypatch.setattr(archive, "LOCK_SECONDS", 0)
    with Pending(store.path).locked():
        result = store.put(LOG)
    assert result.content == LOG and "Another lattice command" in result.warning


def test_bad_settings_let_the_result_through(store):
    (store.path / "config.toml").write_text("[vault]\nreceipt_max_bytes = 3\n")
    result = store.put(LOG)
    assert result.content == LOG and "vault.receipt_max_bytes" in result.warning


def test_without_a_store_the_command_prints_its_input():
    done = lattice("put", stdin=b"\xff\x00 no newline")
    assert done.stdout == b"\xff\x00 no newline" and b"lattice init" in done.stderr


def test_a_lease_needs_no_session(store):
    result = store.put(LOG, lease=os.getpid())
    assert Leases(store.path).live() == {store.show(result.observation).observation.session}


def test_counters_add_up(store):
    shown = store.put(LOG).content + store.put("ok").content
    expected = Counters(archived=2, replaced=1, bytes_in=len(LOG) + 2, bytes_shown=len(shown.encode()))
    assert read_counters(store.path) == expected


def test_the_command_loads_nothing_heavy(store):
    done = lattice("put", "--lease", os.getpid(), stdin=LOG, PYTHONPROFILEIMPORTTIME="1")
    assert json.loads(done.stdout)["type"] == "lattice_receipt" and b"blake3" in done.stderr
    assert not [name for name in (b"dulwich", b"tantivy", b"sqlite3", b" rich") if name in done.stderr]
