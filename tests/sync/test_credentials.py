"""HTTP authentication: credentials come from git's helpers, and are neither stored nor printed."""

import pytest

from lattice.errors import Declined
from tests.support import has, holds, lattice, say
from tests.sync.servers import PASSWORD, USER, http_server, make_certificate
from tests.sync.support import noise


def test_a_helper_is_asked_and_told_that_it_worked(machine, web, helper, home):
    with (home / ".gitconfig").open("a") as config:
        config.write("[http]\n\tpostBuffer = 4k\n")  # So that the pack is streamed in chunks.
    laptop = machine("laptop", f"{web.url}/hub.git")
    say(laptop, "s", *noise(1, 10))
    assert laptop.push().bytes > 4096
    assert set((helper / "calls").read_text().split()) == {"get", "store"}
    assert not holds(laptop.path, PASSWORD)


def test_wrong_or_missing_credentials(machine, web, helper, home):
    laptop = machine("laptop", f"{web.url}/hub.git")
    (helper / "password").write_text("not-the-password")
    with pytest.raises(Declined, match="Authentication failed") as refusal:
        laptop.pull()
    assert "not-the-password" not in str(refusal.value)
    assert (helper / "calls").read_text().split() == ["get", "erase"]
    (home / ".gitconfig").unlink()
    with pytest.raises(Declined, match="credential helper"):
        laptop.pull()


def test_a_store_cannot_name_a_helper(machine, web, home, monkeypatch):
    laptop = machine("laptop", f"{web.url}/hub.git")
    with (laptop.path / "config").open("a") as config:
        config.write(f"[credential]\n\thelper = !touch {home}/ran\n")
    monkeypatch.chdir(laptop.path)
    laptop.pull()
    assert not (home / "ran").exists()


def test_a_password_in_the_url_of_a_clone_serves_once(web, home):
    (home / ".gitconfig").unlink()
    url = web.url.replace("://", f"://{USER}:{PASSWORD}@")
    runs = [
        lattice("clone", "--json", f"{url}/hub.git", home / "clone"),
        lattice("clone", f"{url}/nowhere.git", home / "other", exits=1),
        lattice("clone", web.url.replace("://", f"://{PASSWORD}-token@") + "/hub.git", home / "x", exits=1),
    ]
    assert not any(PASSWORD.encode() in run.stdout + run.stderr for run in runs)
    assert not holds(home / "clone/.lattice", PASSWORD)


def test_https_needs_a_certificate_that_git_would_trust(machine, hub, helper, home, monkeypatch):
    certificate = make_certificate(home)
    with http_server(home, certificate) as server:
        laptop = machine("laptop", f"{server.url}/hub.git")
        say(laptop, "s", "over TLS")
        with pytest.raises(Declined, match="certificate"):
            laptop.push()
        monkeypatch.setenv("GIT_SSL_CAINFO", str(certificate))
        laptop.push()
        assert has(machine("clone", clone=f"{server.url}/hub.git"), "over TLS")
