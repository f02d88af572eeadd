"""Three machines do everything in random order, and must end alike, with all that no one removed.

Set MODEL_SEEDS to try more than the usual few.
"""

import os
import random
from contextlib import ExitStack, suppress

import pytest

from lattice.errors import Declined
from lattice.history.revisions import resolve_snapshot
from lattice.sync.remote import encrypted
from lattice.system import clock
from tests.removal.support import assert_invariants, machine, opened
from tests.support import assert_sound, claude_log, git, has, holds, write

SEEDS = range(int(os.environ.get("MODEL_SEEDS", "2")))
STEPS = 45
START = clock.parse("2026-03-01")
WEIGHTS = {
    "add": 3, "grow": 4, "rewrite": 1, "put": 4, "tag": 1, "untag": 1, "push": 5, "pull": 5,
    "gc": 2, "forget": 1, "redact": 1,
}  # fmt: skip


class World:
    """Every word is used once, so the model need only know who owns it and what became of the owner."""

    def __init__(self, seed, stores, monkeypatch):
        self.chance, self.stores, self.monkeypatch = random.Random(seed), stores, monkeypatch
        self.now, self.serial = START, 0
        self.logs = {}
        self.owners = {}
        self.secrets, self.redacted, self.forgotten, self.tags = [], set(), set(), {}
        self.expired = {}

    def step(self):
        store = self.chance.choice(self.stores)
        (action,) = self.chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
        self.now += self.chance.choice([0, 1, 3, -1]) * clock.DAY  # No clock is to be trusted.
        self.act_as(store)
        print(store.path.parent.name, action)
        getattr(self, action)(store)

    def act_as(self, store):
        self.monkeypatch.setenv("LATTICE_HOST", store.path.parent.name)
        self.monkeypatch.setenv("LATTICE_NOW", clock.iso(self.now))

    def name(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial:03}x"

    def sentence(self, owner):
        self.owners[word := self.name("word")] = owner
        if self.chance.random() < 0.2:
            self.secrets.append(self.name("hushhush"))
        leaks = self.secrets and self.chance.random() < 0.5
        return f"{word} {self.chance.choice(self.secrets)}" if leaks else word

    def save(self, store, session, texts):
        self.logs[session] = [*texts, self.sentence(session)]
        log = write(store.path.with_name(f"{session}.jsonl"), claude_log(session, *self.logs[session]))
        store.add(log, automatic=self.chance.random() < 0.5)

    def add(self, store):
        self.save(store, self.name("session"), [])

    def grow(self, store):
        if self.logs:
            self.save(store, *self.chance.choice(sorted(self.logs.items())))

    def rewrite(self, store):
        if self.logs:
            session, texts = self.chance.choice(sorted(self.logs.items()))
            self.save(store, session, texts[1:])

    def put(self, store):
        call = self.name("call")
        assert store.put(self.sentence(call), call=call).archived

    def tag(self, store):
        if history := store.log():
            tag = store.tag(self.name("tag"), self.chance.choice(history).id)
            self.tags[tag.name] = tag.snapshot, self.calls(store, tag.snapshot)

    def untag(self, store):
        if tags := store.tags():
            self.tags.pop(store.untag(self.chance.choice(tags).name).name, None)

    def push(self, store):
        with suppress(Declined):
            store.push()

    def pull(self, store):
        try:
            before = self.sessions(store)
            store.pull()
            assert before.keys() <= self.sessions(store).keys()
        except Declined:
            store.pull(prune=True)

    def gc(self, store):
        before = self.calls(store)
        report = store.gc(artifact_days=5, keep_last=self.chance.choice([None, 1, 3]))
        self.expired |= {call: a for call, a in before.items() if a in report.artifacts_removed}

    def forget(self, store):
        if names := sorted((self.sessions(store) | self.calls(store)).items()):
            owner, name = self.chance.choice(names)
            store.forget(name)
            self.forgotten.add(owner)

    def redact(self, store):
        if self.secrets:
            self.redacted.add(secret := self.chance.choice(self.secrets))
            store.redact(secret)

    def sessions(self, store):
        with opened(store) as repository:
            return {c.node.session: c.id for c in repository.contents(repository.head()).all_conversations()}

    def calls(self, store, snapshot=None):
        with opened(store) as repository:
            contents = repository.contents(
                resolve_snapshot(repository, snapshot) if snapshot else repository.head()
            )
            pending = [] if snapshot else repository.pending.observations()
            return {found.call: found.artifact for found in (*contents.all_observations(), *pending)}

    def settle(self):
        for store in self.stores * 2:
            self.act_as(store)
            store.pull(prune=True)
            store.gc(artifact_days=10**6)  # Applies what a tag, since deleted, once held back.
            store.push()
        for store in self.stores:
            store.pull(prune=True)

    def removed_words(self):
        tagged = {call for _, calls in self.tags.values() for call in calls}
        gone = self.forgotten | (self.expired.keys() - tagged)
        return {word for word, owner in self.owners.items() if owner in gone}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("is_encrypted", [False, True])
def test_machines_converge_on_all_that_was_not_removed(seed, is_encrypted, home, hub, monkeypatch):
    key = home / "memory.key" if is_encrypted else None
    monkeypatch.setattr(encrypted, "MAX_SMALL_SEGMENTS", 2)
    with ExitStack() as stack:
        stores = [stack.enter_context(machine(home, name, hub, key)) for name in ("ash", "birch", "cedar")]
        world = World(seed, stores, monkeypatch)
        for _ in range(STEPS):
            world.step()
        world.settle()
        assert len({git(store.path, "show-ref") for store in stores}) == 1
        removed = world.removed_words() | world.redacted
        for store in stores:
            assert {word for word in world.owners if has(store, word)} == world.owners.keys() - removed
            assert [word for word in sorted(removed) if holds(store.path, word)] == []
            assert {(tag.name, tag.snapshot) for tag in store.tags() if tag.time} == {
                (name, snapshot) for name, (snapshot, _) in world.tags.items()
            }
            assert_invariants(store)
        assert_sound(stores[0])
