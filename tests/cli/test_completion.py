from click.shell_completion import ZshComplete

from lattice.cli.main import cli as lattice_group
from tests.cli.support import Result


def test_the_script_is_clicks_for_this_program(cli):
    script = ZshComplete(lattice_group, {}, "lattice", "_LATTICE_COMPLETE").source()
    assert cli("completion zsh") == Result(stdout=script + "\n")


def test_the_shell_is_unknown(cli):
    assert cli("completion csh") == Result(
        stderr=(
            "Usage: lattice completion [OPTIONS] {bash|zsh|fish}\n"
            "Try 'lattice completion --help' for help.\n"
            "\n"
            "Error: Invalid value for '{bash|zsh|fish}': 'csh' is not one of 'bash', 'zsh', 'fish'.\n"
        ),
        status=2,
    )
