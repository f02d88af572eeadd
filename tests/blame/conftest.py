import pytest

from tests.blame.histories import History


@pytest.fixture
def code(store):
    return History(store, store.path.parent)
