from pathlib import Path

from tests.cli.support import Result
from tests.support import claude_log, write


def test_a_sound_store_has_no_problems(cli, chat):
    assert cli("verify") == Result(stdout="Checked 1 snapshot: no problems.\n")


def test_a_changed_source_is_a_problem(cli, store, chat):
    write(Path("logs/s1.jsonl"), claude_log("s1", "Something else.", "Entirely."))
    assert cli("verify --sources") == Result(
        stdout=(
            "source HOME/project/logs/s1.jsonl\n"
            "    conversation 212ac398defa: line 1 has changed, moved or gone\n"
            "Checked 1 snapshot: 1 problem.\n"
            "The stored copy is intact, and is what citations refer to. `lattice add` takes anything "
            "new.\n"
        ),
        status=1,
    )
