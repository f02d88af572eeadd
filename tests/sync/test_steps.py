"""A large push goes in steps. The step is lowered, so that the data stays small."""

import pytest

from lattice import Store
from lattice.errors import Declined, RemoteAhead
from lattice.sync.remote import uploads
from tests.support import assert_sound, git, has, holds, say
from tests.sync.support import STATE, noise, over, refs, tree

STEP = 100_000


class Interrupted(Exception):
    pass


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(uploads, "STEP_BYTES", STEP)


def fill(store):
    for number in range(5):
        say(store, f"s{number}", f"the walrus of log {number}", *noise(number, 70))


def interrupt_after(steps, store, hub):
    def progress(task, *_):
        if task == "Sending" and len(list(hub.glob("refs/lattice/uploads/*"))) >= steps:
            raise Interrupted

    with Store(store.path, progress=progress) as pushing, pytest.raises(Interrupted):
        pushing.push()


@over("path", "http", "http without git")
def test_an_interrupted_push_shows_nothing_and_goes_on_where_it_stopped(machine, hub, url, any_key):
    git(hub, "config", "receive.maxInputSize", int(STEP * 1.5))
    laptop, desktop = machine("laptop", url, key=any_key), machine("desktop", url, key=any_key)
    fill(laptop)
    whole = sum(path.stat().st_size for path in laptop.path.glob("objects/pack/*.pack"))
    interrupt_after(3, laptop, hub)
    assert STATE.encode() not in refs(hub) and desktop.pull().remote_is_empty
    say(laptop, "meanwhile", "one more")
    assert whole > 3 * STEP and laptop.push().bytes < whole / 2
    assert refs(hub).count(b"\n") == 1
    desktop.pull()
    assert tree(desktop) == tree(laptop)
    assert_sound(desktop)
    git(hub, "fsck", "--strict")


@over("http")
def test_steps_outlast_another_machines_push(machine, hub, url, any_key):
    laptop, desktop = machine("laptop", url, key=any_key), machine("desktop", url, key=any_key)
    fill(laptop)
    interrupt_after(3, laptop, hub)
    say(desktop, "own", "in between")
    desktop.push()
    with pytest.raises(RemoteAhead):
        laptop.push()
    laptop.pull()
    assert laptop.push().bytes < 2 * STEP
    desktop.pull()
    assert tree(desktop) == tree(laptop) and refs(hub).count(b"\n") == 1


@over("path", "http")
def test_an_erasure_clears_the_steps_of_every_machine(machine, hub, url):
    laptop, desktop = machine("laptop", url), machine("desktop", url)
    fill(laptop)
    interrupt_after(2, laptop, hub)
    assert holds(hub, "the walrus")
    say(desktop, "own", "this one stays")
    desktop.redact("the walrus")
    desktop.push()
    git(hub, "gc", "-q", "--prune=now")
    assert not holds(hub, "the walrus") and has(machine("clone", clone=url), "this one stays")


@over("ssh", "http without git")
def test_the_hosts_own_reason_is_passed_on(machine, hub, url):
    git(hub, "config", "receive.maxInputSize", STEP // 10)
    laptop = machine("laptop", url)
    say(laptop, "s", *noise(1, 70))
    with pytest.raises(Declined, match=r"(?s)maximum allowed size.*limits the size"):
        laptop.push()


@over("http")
def test_git_sends_no_more_than_is_reported(machine, url, web, any_key):
    """Git works out for itself what to send, so count what the server hears."""
    heard = []
    web.alter_request = lambda body: heard.append(len(body)) or body
    laptop, texts = machine("laptop", url, key=any_key), noise(9, 150)

    def push():
        heard.clear()
        sent = laptop.push().bytes
        assert sum(heard) < sent + 5000
        return sent

    say(laptop, "long", *texts)
    say(laptop, "short", "hello")
    whole = push()
    say(laptop, "long", *texts, "grown")
    assert push() < whole * 0.7
    say(laptop, "last", "hello")
    laptop.gc(keep_last=2)
    assert push() < whole / 4
    assert tree(machine("clone", clone=url, key=any_key)) == tree(laptop)
