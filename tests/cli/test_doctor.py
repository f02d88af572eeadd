import sys

from tests.cli.support import Result

PRIVATE = "" if sys.platform == "win32" else ", and private to its owner"


def test_a_sound_store_passes_every_check(cli, chat):
    assert cli("doctor", hide=r"(?<=Python )[\w.+]+|(?<=SQLite )[\d.]+") == Result(
        stdout=(
            "ok    python        Python <hidden> at PYTHON, with SQLite <hidden>\n"
            f"ok    permissions   writable{PRIVATE}\n"
            "ok    settings      valid; the embedder is hashed\n"
            "ok    format        version 1\n"
            "ok    integrity     1 snapshot verified\n"
            "ok    index         up to date\n"
            "ok    records       every record with text is read\n"
            "ok    search cache  up to date, with 4 passages\n"
        )
    )


def test_there_is_no_store(cli):
    assert cli("doctor") == Result(
        stderr=(
            "error: There is no store in HOME or above it.\n"
            "hint: Run `lattice init` here, or `lattice init --global`.\n"
        ),
        status=2,
    )
