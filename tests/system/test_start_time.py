import subprocess
import sys
import time

import pytest

from lattice.system.start_time import _from_psutil, start_time


@pytest.mark.parametrize("read", [start_time, _from_psutil])
def test_only_a_running_process_has_a_start_time(read):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        started = read(process.pid)
        assert started is not None and read(process.pid) == started
        process.kill()
        deadline = time.monotonic() + 60
        while read(process.pid) and time.monotonic() < deadline:  # Not `wait`: it is to stay a zombie.
            time.sleep(0.01)
        assert read(process.pid) is None
    assert read(process.pid) is None
