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
    kind = get_completion_class(shell)
    assert kind is not None
    group = click.get_current_context().find_root().command
    script = kind(group, {}, "lattice", "_LATTICE_COMPLETE").source()
    if as_json:
        output.emit({"shell": shell, "script": script})
    else:
        output.say(script)
