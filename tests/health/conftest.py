import shutil

import pytest

from lattice import Store
from tests.support import git, say

SECRET = "tangerine-" + "4417"


@pytest.fixture
def lived_in(store, home):
    """A store with two conversations, a tool result, a tag, a redaction and a setting. Its logs are gone."""
    store.configure("retention.artifact_days", 900)
    say(store, "s1", "the first heron", f"the door opens with {SECRET}")
    store.redact(SECRET)
    store.tag("v1")
    store.put("the archived gecko", call="c1")
    say(store, "s2", "the second walrus")
    shutil.move(store.path.parent / "logs", home / "logs")
    store.close()
    return store.path


@pytest.fixture
def hub(lived_in, home):
    git(home / "hub.git", "init", "--bare")
    with Store(lived_in) as store:
        store.add_remote("origin", str(home / "hub.git"))
        store.push()
    return home / "hub.git"
