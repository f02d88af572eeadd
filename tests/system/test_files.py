import os
import stat

from lattice.system.files import write_atomically


def test_a_mode_is_applied_exactly_and_otherwise_the_umask_decides(tmp_path):
    umask = os.umask(0o027)
    try:
        write_atomically(tmp_path / "exact", b"a", mode=0o664)
        write_atomically(tmp_path / "default", b"b")
    finally:
        os.umask(umask)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert modes == {"exact": 0o664, "default": 0o640}
