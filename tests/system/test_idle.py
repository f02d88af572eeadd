import psutil
import pytest

from lattice import LatticeError, Store
from lattice.system.idle import close_when_idle
from tests.support import has, holds, say


@pytest.fixture
def server(store):
    """A second handle on `store` that behaves as on Windows."""
    say(store, "s1", "Where is the grey heron?")
    store.close()
    kind = type("IdleStore", (Store,), {name: item for name, item in vars(Store).items() if callable(item)})
    close_when_idle(kind)
    return kind(store.path)


def in_use(store):
    process = psutil.Process()
    return [
        file.path for file in process.open_files() + process.memory_maps() if str(store.path) in file.path
    ]


@pytest.mark.linux("a list of mapped files")
def test_no_file_stays_open_after_an_answer_a_failure_or_the_last_block(server):
    assert has(server, "grey heron") and in_use(server) == []
    with pytest.raises(LatticeError):
        server.show("f" * 12)
    assert in_use(server) == []
    blocks = server.export(server.ls()[0].id)
    assert in_use(server)
    assert b"grey heron" in b"".join(blocks) and in_use(server) == []


def test_an_open_store_does_not_keep_another_from_erasing(server, store):
    store.forget(server.search("heron").results[0].conversation)
    assert not holds(store.path, "heron") and not has(server, "grey heron")
