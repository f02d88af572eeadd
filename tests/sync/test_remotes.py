"""Naming remotes, and what a store knows of them."""

import subprocess
from pathlib import Path

import pytest

from lattice import Store
from lattice.errors import InvalidArgument, NameNotFound
from lattice.sync.transport import addresses
from lattice.sync.transport.addresses import ServerAddress, parse
from tests.support import git, say

TOKEN = "t0k" * 12


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("git@forge.test:team/m.git", ("ssh", "git", "forge.test", None, "team/m.git")),
        ("desktop:~/m.git", ("ssh", None, "desktop", None, "~/m.git")),
        ("[::1]:/srv/m.git", ("ssh", None, "::1", None, "/srv/m.git")),
        ("ssh://me@desktop:2222/my%20m.git", ("ssh", "me", "desktop", 2222, "/my m.git")),
        ("https://me@forge.test/team/m.git", ("https", "me", "forge.test", None, "/team/m.git")),
    ],
)
def test_urls_are_read_as_git_reads_them(url, expected):
    assert parse(url) == ServerAddress(
        **dict(zip(("scheme", "user", "host", "port", "path"), expected, strict=True))
    )


@pytest.mark.parametrize(
    "url",
    [
        "",
        "ext::sh -c true",
        "-oProxyCommand=true:m.git",
        "ssh://-oProxyCommand=true/m.git",
        "ssh://-l@desktop/m.git",
        "ssh://a$(true)b/m.git",
        "desktop:--upload-pack=true",
        "desktop:",
        "git://forge.test/m.git",
        "https://forge.test:port/m.git",
        "https://forge.test/m%0Ahost=other.test",
        f"https://me:{TOKEN}@forge.test/m.git",
        f"https://me:{TOKEN}/x@forge.test/m.git",
        f"https://{TOKEN}@forge.test/m.git",
        f"https://forge.test/m.git?token={TOKEN}",
        f"ssh://me:{TOKEN}@desktop/m.git",
        f"me:{TOKEN}@desktop:m.git",
        ".",
    ],
)
def test_unsafe_urls_are_refused_without_being_repeated(store, url):
    with pytest.raises(InvalidArgument) as refusal:
        store.add_remote("origin", url)
    assert TOKEN not in str(refusal.value) and store.remotes() == {}


def test_a_url_set_by_hand_is_checked_when_used(store, home):
    (store.path / "config.toml").write_text(f'[remotes]\norigin = "ext::touch {home.as_posix()}/ran"\n')
    with pytest.raises(InvalidArgument, match="no remote helpers"):
        store.pull()
    assert not (home / "ran").exists()


def test_adding_and_removing(store, hub):
    store.add_remote("origin", "../hub.git")
    assert store.remotes() == {"origin": str(hub)}
    for name in ("origin", "../x", "a.b", ""):
        with pytest.raises(InvalidArgument):
            store.add_remote(name, "desktop:m.git")
    with pytest.raises(NameNotFound, match="not the name of a remote"):
        store.push(str(hub))
    store.push()
    store.remove_remote("origin")
    assert store.remotes() == {} and list((store.path / "remotes").iterdir()) == []
    with pytest.raises(NameNotFound, match="no remote named origin"):
        store.remove_remote("origin")


@pytest.mark.parametrize(
    "url", ["git@forge.test:Team/shop.git", "https://forge.test/team/shop/", "../code.git"]
)
def test_the_remote_of_the_code_needs_force(store, url):
    subprocess.run(["git", "init", "-q"], check=True)
    git(".git", "remote", "add", "origin", "git@forge.test:Team/shop.git")
    git(".git", "remote", "add", "disk", "../code.git")
    store.add_remote("private", "git@forge.test:Team/shop-memory.git")
    with pytest.raises(InvalidArgument, match="--force"):
        store.add_remote("origin", url)
    store.add_remote("origin", url, force=True)
    assert store.remotes().keys() == {"origin", "private"}


def standing(store):
    [remote] = store.status().remotes
    return remote.ahead, remote.tags_unpushed, remote.removals_unpushed


def test_status_says_what_is_unpushed(machine, hub, monkeypatch):
    laptop, desktop = machine("laptop", hub), machine("desktop", hub)
    for day in range(1, 4):
        monkeypatch.setenv("LATTICE_NOW", f"2026-05-0{day}T10:00:00Z")
        say(laptop, f"s{day}", "hello")
    assert standing(laptop) == (3, False, False) and laptop.status().remotes[0].last_sync is None
    laptop.push()
    assert standing(laptop) == (0, False, False)
    assert laptop.status().remotes[0].last_sync == "2026-05-03T10:00:00Z"
    say(desktop, "own", "hello")
    desktop.pull()
    desktop.tag("v1")
    assert standing(desktop) == (2, True, False)
    monkeypatch.setenv("LATTICE_NOW", "2026-05-04T10:00:00Z")
    say(laptop, "s4", "hello")
    laptop.gc(keep_last=1)
    assert standing(laptop) == (1, False, True)


def test_a_garbled_record_of_the_remote_costs_one_pull(machine, hub):
    laptop = machine("laptop", hub)
    say(laptop, "s", "hello")
    laptop.push()
    (laptop.path / "remotes/origin.json").write_text("{")
    say(laptop, "t", "more")
    assert not laptop.pull().changed and laptop.push().snapshots_sent == 1


@pytest.mark.parametrize(
    ("path", "cause"), [("file:///a%00b", "printed"), ("file:///a%ff", "printed"), ("loop/hub.git", "loop")]
)
@pytest.mark.posix("symbolic links")
def test_a_path_that_can_lead_nowhere_is_refused(store, path, cause):
    (store.path.parent / "loop").symlink_to("loop")
    with pytest.raises(InvalidArgument, match=cause):
        store.add_remote("origin", path)


@pytest.mark.posix("symbolic links")
def test_so_is_such_a_place_for_a_clone(home, hub):
    (home / "loop").symlink_to("loop")
    with pytest.raises(InvalidArgument, match="loop"):
        Store.clone(str(hub), home / "loop")


@pytest.mark.windows
@pytest.mark.parametrize("url", ["file:///C:/my%20hub", "file://C:/my hub", "C:/my hub", "c:\\my hub"])
def test_a_drive_letter_is_no_host(url):
    assert addresses.parse(url) == addresses.FolderAddress(Path("C:/my hub"))
