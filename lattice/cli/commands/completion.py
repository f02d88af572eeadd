"""`lattice completion`: prints a shell's completion script."""

import click
from click.shell_completion import get_completion_class

from lattice.cli import output
from lattice.cli.context import common_options


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@common_options
def command(shell: str, as_json: bool) -> None:
    """Print the script that completes lattice's commands in a shell.

    Save it where your shell looks for completions, or source it from your shell's start-up file.

    \b
    Example:
      lattice completion bash > ~/.lattice-completion.bash
    """
    completion_class = get_completion_class(shell)
    assert completion_class is not None  # Click has one for each of the three shells.
    group = click.get_current_context().find_root().command
    script = completion_class(
        group, ctx_args={}, prog_name="lattice", complete_var="_LATTICE_COMPLETE"
    ).source()
    if as_json:
        output.emit({"shell": shell, "script": script})
    else:
        output.say(script)
