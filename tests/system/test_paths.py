from pathlib import Path

import pytest

from lattice.system.paths import is_same, is_within, without_long_prefix


@pytest.mark.posix("symbolic links")
@pytest.mark.parametrize("spelling", ["CAF\u00c9", "cafe\u0301"])
def test_another_spelling_counts_where_the_disk_takes_it_for_the_same_folder(home, spelling):
    folder, other = home / "caf\u00e9", home / spelling
    folder.mkdir()
    if not other.exists():  # A link stands in for a Mac's disk.
        other.symlink_to(folder)
    assert is_within(other / "deleted/src", folder) and is_same(other, folder)
    assert not is_same(other / "src", folder) and not is_within(home, folder)


@pytest.mark.linux("a disk that tells upper case from lower")
def test_folders_that_differ_only_in_case_stay_apart(home):
    (home / "app").mkdir()
    (home / "App").mkdir()
    assert not is_within(home / "App/src", home / "app") and not is_within(Path("/APP"), Path("/app"))


def test_the_prefix_of_long_paths_is_dropped():
    assert without_long_prefix(r"\\?\C:\code") == r"C:\code"
    assert without_long_prefix(r"\\?\UNC\server\share") == r"\\server\share"
