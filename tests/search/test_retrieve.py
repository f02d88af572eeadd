from threading import Event

import pytest

from lattice.search.retrieve import meanwhile


def test_the_work_runs_during_the_block_and_is_waited_for():
    began, done = Event(), []
    with meanwhile(lambda: done.append(began.wait(30))):
        began.set()
    assert done == [True]


def test_its_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError), meanwhile(lambda: 1 / 0):
        pass
