import signal

import pytest

from lattice.system.workers import parallel_map


def interrupt_own_reply(size):
    """Runs in a worker, and has it signalled over and over while it writes a reply of `size` bytes."""
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.0001, 0.0001)
    return bytes(size)


@pytest.mark.posix("interval timers")
def test_a_reply_arrives_whole_though_signals_interrupt_it(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    monkeypatch.setattr("lattice.system.workers._MAX_WORKERS", 1)
    replies = parallel_map(interrupt_own_reply, [20_000_000] * 3)
    assert list(map(len, replies)) == [20_000_000] * 3
