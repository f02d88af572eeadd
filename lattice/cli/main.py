"""The entry points, and the one place where failures become messages and exit codes."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import click

from lattice.cli import output
from lattice.cli.context import store_option
from lattice.errors import INTERRUPTED, LatticeError

# To add a command, name it here and write `commands/NAME.py` and `tests/cli/test_NAME.py`.
SECTIONS = {
    "Start a store": ("init", "clone", "install", "uninstall"),
    "Add and find conversations": ("add", "search", "show", "ls", "stats", "export", "web"),
    "Go on with a session": ("resume", "handoff"),
    "Trace code to conversations": ("why", "blame"),
    "Keep tool output out of the context": ("put", "run", "reduce", "commit"),
    "Examine history": ("log", "diff", "tag", "status", "inspect"),
    "Share between machines": ("sync", "remote", "push", "pull"),
    "Remove things": ("gc", "forget", "redact"),
    "Look after the store": ("verify", "doctor", "repair", "repack", "reindex", "config", "completion"),
    "Search by meaning": ("fetch-model",),
    "Serve agents": ("mcp", "hook"),
    "Try it out": ("demo", "eval", "golden-eval"),
}
COMMANDS = [name for names in SECTIONS.values() for name in names]
ALIASES = {"ingest": "add", "query": "search"}


class Commands(click.Group):
    """The `lattice` group. It imports only the command that was asked for, to keep start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = ALIASES.get(cmd_name, cmd_name)
        return _load_command(name) if name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Finds the command that `args` begins with, and suggests the closest ones if there is none."""
        name = args[0]
        is_known = name in COMMANDS or name in ALIASES
        # Click parses "resiliently" during shell completion, when a half-typed name is no error.
        if not is_known and not name.startswith("-") and not ctx.resilient_parsing:
            raise LatticeError(f"There is no command {name!r}.", _suggestion(name))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Lists the commands in `--help` by section."""
        for title, names in SECTIONS.items():
            rows = [(f"{name:11}", _load_command(name).get_short_help_str(limit=90)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


def _load_command(name: str) -> click.Command:
    command: click.Command = import_module(f"lattice.cli.commands.{name.replace('-', '_')}").command
    return command


def _suggestion(mistyped: str) -> str:
    """Returns a hint that names the commands closest to a mistyped one."""
    from difflib import get_close_matches

    closest = " or ".join(f"`lattice {name}`" for name in get_close_matches(mistyped, COMMANDS, n=2))
    return f"Did you mean {closest}?" if closest else "See `lattice --help`."


def _change_directory(_: click.Context, __: click.Parameter, folder: Path | None) -> None:
    if folder:
        os.chdir(folder)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "-C",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    callback=_change_directory,
    expose_value=False,
    help="Run as if started in DIR.",
)
@store_option
@click.version_option(package_name="lattice-store", message="lattice %(version)s")
def cli() -> None:
    """Git for what coding agents said and saw.

    Run `lattice COMMAND --help` for a command's options and an example.
    """


def run(arguments: Sequence[str]) -> int:
    """Runs one command line and returns its exit status."""
    as_json = "--json" in arguments
    try:
        status = cli.main(list(arguments), prog_name="lattice", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        if as_json:
            output.emit_failure(error.format_message(), None)
        return error.exit_code
    except (output.PipeClosed, BrokenPipeError):
        return 0
    except (LatticeError, OSError, MemoryError, OverflowError, UnicodeEncodeError) as error:
        failure = _explain(error)
        output.fail(failure.message, failure.hint, as_json=as_json)
        return failure.exit_code
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
    return status if isinstance(status, int) else 0


def _explain(error: Exception) -> LatticeError:
    """Returns the failure as a message and a hint that a person can act on."""
    match error:
        case LatticeError():
            return error
        case OSError():
            place = f" ({error.filename})" if error.filename else ""
            hint = "Nothing stored was lost. Put that right, and run the command again."
            return LatticeError(f"{error.strerror or error}{place}.", hint)
        case MemoryError():
            hint = "Nothing stored was lost. Close other programs, or raise the limit, and try again."
            return LatticeError("Memory ran out.", hint)
        case OverflowError():
            return LatticeError("A number is too large.", f"Python says: {error}.")
        case _:
            return LatticeError("A name or an argument is not UTF-8.", f"Python says: {error}.")


def main() -> None:
    """Runs the `lattice` command, and ends the process."""
    _prepare_streams()
    _exit(run(sys.argv[1:]))


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # Closed by whoever started us.
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    if sys.platform == "win32":
        from lattice.cli import windows_streams

        windows_streams.prepare()


def serve() -> None:
    """Runs the `lattice-mcp` command, which is `lattice mcp`, and ends the process."""
    _exit(run(["mcp", *sys.argv[1:]]))


def _exit(status: int) -> None:
    """Ends the process at once.

    The store is closed by now, and Python's own shutdown would add a tenth to a short command's time.
    """
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status - 2**32 if status >= 2**31 else status)  # Windows has larger statuses than a C int holds.
