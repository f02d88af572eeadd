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

SECTIONS = {
    "Start a store": ("init", "clone", "install", "uninstall"),
    "Add and find conversations": ("add", "search", "show", "ls", "export"),
    "Keep tool output out of the context": ("put", "run", "reduce", "commit"),
    "Examine history": ("log", "diff", "tag", "status", "inspect"),
    "Share between machines": ("remote", "push", "pull"),
    "Remove things": ("gc", "forget", "redact"),
    "Look after the store": ("verify", "doctor", "repair", "reindex", "config", "completion"),
    "Serve agents": ("mcp", "hook"),
    "Try it out": ("demo", "eval", "golden-eval"),
}
COMMANDS = [name for names in SECTIONS.values() for name in names]
ALIASES = {"ingest": "add", "query": "search"}


class Commands(click.Group):
    """Loads only the command that was asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = ALIASES.get(cmd_name, cmd_name)
        if name not in COMMANDS:
            return None
        command: click.Command = import_module(f"lattice.cli.commands.{name.replace('-', '_')}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in (*COMMANDS, *ALIASES) and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = " or ".join(f"`lattice {name}`" for name in get_close_matches(args[0], COMMANDS, 2))
            raise LatticeError(
                f"There is no command {args[0]!r}.",
                f"Did you mean {close}?" if close else "See `lattice --help`.",
            )
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(title):
                formatter.write_dl([(f"{name:11}", c.get_short_help_str(90)) for name, c in commands if c])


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
    try:
        status = cli.main(list(arguments), prog_name="lattice", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        if "--json" in arguments:
            output.emit_failure(error.format_message(), None)
        return error.exit_code
    except LatticeError as error:
        output.fail(error.message, error.hint, as_json="--json" in arguments)
        return error.exit_code
    except (UnicodeEncodeError, OverflowError) as error:
        what = (
            "A number is too large."
            if isinstance(error, OverflowError)
            else "A name or an argument is not UTF-8."
        )
        output.fail(what, f"Python says: {error}.", as_json="--json" in arguments)
        return 2
    except (output.PipeClosed, BrokenPipeError):
        return 0
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        hint = "Nothing stored was lost. Put that right, and run the command again."
        output.fail(f"{error.strerror or error}{place}.", hint, as_json="--json" in arguments)
        return 2
    except MemoryError:
        hint = "Nothing stored was lost. Close other programs, or raise the limit, and try again."
        output.fail("Memory ran out.", hint, as_json="--json" in arguments)
        return 2
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
    return status if isinstance(status, int) else 0


def main() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # Closed by whoever started us.
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    _exit(run(sys.argv[1:]))


def serve() -> None:
    _exit(run(["mcp", *sys.argv[1:]]))


def _exit(status: int) -> None:
    """Everything is closed by now. Taking the interpreter apart would add a tenth to a short command."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)
