"""Damages each file and each object of a store in turn, and does as `verify` and `doctor` say."""

import json
import os
import shutil
from contextlib import closing

import pytest

from lattice import Store
from lattice.errors import Declined, StoreDamaged, StoreNotFound
from lattice.git.objects import Objects
from lattice.git.repack import repack
from lattice.verify import verify
from tests.health.conftest import SECRET
from tests.support import assert_sound, claude_log, git, has, holds, lattice, say, write

PHRASES = ("first heron", "second walrus", "archived gecko")


def flip(path):
    data = bytearray(path.read_bytes() or b"\0")
    data[len(data) // 2] ^= 0x90
    path.write_bytes(data)


HARMS = {
    "deleted": os.unlink,
    "cut": lambda path: os.truncate(path, path.stat().st_size // 2),
    "flipped": flip,
}


def files(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def hints(path):
    try:
        with Store(path) as store:
            said = [problem.hint for problem in store.verify().problems]
            return said + [check.fix for check in store.doctor().checks if not check.ok]
    except StoreNotFound as error:
        return [error.hint]


def repaired(path):
    with Store(path, damaged=True) as store:
        return store.repair()


def assert_works(path):
    with Store(path) as store:
        assert_sound(store)
        assert store.doctor().ok
        say(store, "new", "a new okapi")
        store.gc()
        assert has(store, "new okapi")
        return {phrase for phrase in PHRASES if has(store, phrase)}


def lose(path, name):
    with closing(Objects(path / "objects")) as objects:
        repack(objects, {found for pack in objects.packs for found in pack.names()} - {name})


def object_at(path, ending):
    listing = git(path, "ls-tree", "-rt", "HEAD").splitlines()
    return [row.split()[2] for row in listing if row.endswith(ending.encode())]


@pytest.mark.parametrize("harm", HARMS)
def test_with_a_remote_damage_to_any_one_file_costs_nothing(lived_in, hub, home, harm):
    names = ["HEAD", "config", "packed-refs", "refs.copy", "remotes/origin.json"]
    names += [file.relative_to(lived_in) for file in lived_in.glob("objects/pack/*")]
    for number, name in enumerate(names):
        path = shutil.copytree(lived_in, home / f"copy{number}" / ".lattice")
        HARMS[harm](path / name)
        if said := hints(path):
            assert all("lattice repair" in hint for hint in said), (name, said)
            assert repaired(path).lost == [], name
        assert assert_works(path) == set(PHRASES), name


@pytest.mark.parametrize("harm", HARMS)
def test_with_no_remote_and_no_log_what_is_gone_is_named_and_the_store_works(lived_in, home, harm):
    for number, pack in enumerate(lived_in.glob("objects/pack/*.pack")):
        path = shutil.copytree(lived_in, home / f"copy{number}" / ".lattice")
        HARMS[harm](path / pack.relative_to(lived_in))
        assert hints(path)
        report = repaired(path)
        assert not any("Could not be mended" in line for line in report.lost)
        assert assert_works(path) == set(PHRASES) or report.lost


@pytest.mark.parametrize("ending", ["\tsummary", "\tindex", "outline.json", "B3SUMS", "\tformat"])
def test_what_can_be_derived_is_made_again_exactly(lived_in, ending):
    head = git(lived_in, "rev-parse", "HEAD")
    lose(lived_in, object_at(lived_in, ending)[0])
    assert repaired(lived_in).lost == []
    assert git(lived_in, "rev-parse", "HEAD") == head
    assert assert_works(lived_in) == set(PHRASES)


@pytest.mark.parametrize(
    "victim", ["\tconversations", "\tobservations", "\tartifacts", "^{tree}", "^{commit}"]
)
def test_content_is_found_though_what_listed_it_is_gone(lived_in, victim):
    is_revision = victim.startswith("^")
    lose(
        lived_in,
        git(lived_in, "rev-parse", f"HEAD{victim}").strip()
        if is_revision
        else object_at(lived_in, victim)[0],
    )
    repaired(lived_in)
    assert assert_works(lived_in) == set(PHRASES)


def test_lost_records_come_from_the_logs_and_stay_redacted(lived_in, home):
    head = git(lived_in, "rev-parse", "HEAD")
    for name in object_at(lived_in, "/000000"):
        lose(lived_in, name)
    shutil.move(home / "logs", lived_in.parent / "logs")
    assert repaired(lived_in).lost == []
    assert git(lived_in, "rev-parse", "HEAD") == head and not holds(lived_in, SECRET)


def test_a_lost_conversation_is_named_and_a_later_pull_brings_it_back(lived_in, hub, home):
    with Store(lived_in) as store:
        names = sorted(conversation.id for conversation in store.ls())
    lose(lived_in, object_at(lived_in, "/000000")[0])
    hub.rename(home / "unplugged")
    report = repaired(lived_in)
    assert len(report.lost) == 1 and names[0] in report.lost[0] and "origin" in report.notes[0]
    assert len(assert_works(lived_in)) == 2
    (home / "unplugged").rename(hub)
    with Store(lived_in) as store:
        with pytest.raises(Declined, match="has not merged"):
            store.push()
        store.pull()
    assert assert_works(lived_in) == set(PHRASES)


@pytest.mark.parametrize(
    "texts, losses",
    [(["one"], 1), (["one", "two", "three"], 0), (["one", "six"], 1), (["six", "ten", "three"], 1)],
    ids=["shrunk", "grown", "rewritten", "rewritten and longer"],
)
def test_a_log_makes_up_for_lost_records_only_if_it_still_has_them(store, texts, losses):
    log = say(store, "s1", "one", "two")
    store.close()
    lose(store.path, object_at(store.path, "/000000")[0])
    write(log, claude_log("s1", *texts))
    assert len(store.repair().lost) == losses and store.ls()[0].events == len(texts)


def test_pull_refills_a_deleted_pack_folder(lived_in, hub):
    shutil.rmtree(lived_in / "objects" / "pack")
    with Store(lived_in) as store:
        assert store.pull().repaired
    assert assert_works(lived_in) == set(PHRASES)


def test_redact_deletes_the_damaged_files_that_it_cannot_clean_and_gc_keeps_them(lived_in, hub):
    flip(next(lived_in.glob("objects/pack/*.pack")))
    repaired(lived_in)
    with Store(lived_in) as store:
        store.gc(keep_last=1)
        assert list(lived_in.glob("damaged/*.pack"))
        store.redact("second walrus")
    assert not (lived_in / "damaged").exists()


def test_lost_settings_stop_gc_until_repair_restores_them(lived_in):
    (lived_in / "config.toml").unlink()
    with Store(lived_in) as store:
        with pytest.raises(StoreDamaged, match=r"config\.toml is gone"):
            store.gc()
        assert [check.name for check in store.doctor().checks if not check.ok] == ["settings"]
        assert store.repair().lost == [] and store.config()["retention.artifact_days"] == 900


def test_settings_without_a_copy_are_named_as_lost_and_the_remotes_come_back(lived_in, hub):
    for name in ("config.toml", "config.copy.toml"):
        (lived_in / name).unlink()
    with Store(lived_in) as store:
        assert "config.toml" in store.repair().lost[0] and store.remotes() == {"origin": str(hub)}


def test_the_command_opens_what_others_refuse_and_a_dry_run_changes_nothing(lived_in):
    with Store(lived_in) as store:
        store.put("a pending output")
    (lived_in / "HEAD").unlink()
    shutil.rmtree(lived_in / "refs")
    flip(next(lived_in.glob("pending/artifacts/*")))
    before = files(lived_in)
    planned = json.loads(lattice("repair", "--dry-run", "--json", exits=1).stdout)
    assert files(lived_in) == before
    done = json.loads(lattice("repair", "--json", exits=1).stdout)
    assert (planned["mended"], planned["lost"]) == (done["mended"], done["lost"]) and len(done["lost"]) == 1
    assert lattice("repair").stdout == b"Nothing needs mending.\n"
    assert assert_works(lived_in) == set(PHRASES)


def test_repair_does_not_adopt_a_strangers_store(lived_in):
    (lived_in / ".git").unlink()
    with pytest.raises(StoreNotFound, match="not made by you"):
        repaired(lived_in)


@pytest.mark.posix("deleting a file that is open")
@pytest.mark.parametrize("check", ["verify", "doctor"])
def test_a_removal_in_the_middle_of_a_check_is_no_damage(lived_in, monkeypatch, check):
    history, secrets = verify._history, ["second walrus"]

    def overtaken(repository):
        found = history(repository)
        if secrets:
            with Store(lived_in) as other:
                other.redact(secrets.pop())
            repository.objects.refresh()
        return found

    monkeypatch.setattr(verify, "_history", overtaken)
    with Store(lived_in) as store:
        assert getattr(store, check)().ok and not secrets
