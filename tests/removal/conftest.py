import os

import pytest

from lattice.cache.manager import CacheManager
from tests.removal.support import machine
from tests.support import git


@pytest.fixture(autouse=True)
def lazy_cache(monkeypatch):
    """Each removal would build the search cache anew. Here the next search does, if there is one."""
    monkeypatch.setattr(CacheManager, "refresh_or_warn", lambda self: None)


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def hub(home):
    git(home / "hub.git", "init", "--quiet", "--bare")
    return home / "hub.git"


@pytest.fixture
def laptop(home, hub):
    with machine(home, "laptop", hub) as store:
        yield store


@pytest.fixture
def desktop(home, hub):
    with machine(home, "desktop", hub) as store:
        yield store
