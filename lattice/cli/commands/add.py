"""`lattice add`: imports logs."""

import os
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import click

from lattice.api import AGENTS, AddReport, ImportProblem
from lattice.cli import output, render
from lattice.cli.context import common_options, exit_with, open_store
from lattice.errors import InvalidArgument
from lattice.text.formatting import plural

_PROBLEMS_SHOWN = 20


@click.command("add")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(allow_dash=True, readable=False))
@click.option(
    "--all", "discover", is_flag=True, help="Import from the configured roots and every agent's folder."
)
@click.option("--everywhere", is_flag=True, help="With --all, take other projects' conversations too.")
@click.option(
    "--adapter",
    type=click.Choice(AGENTS),
    metavar="NAME",
    help=f"Do not detect the format: {', '.join(AGENTS)}.",
)
@click.option("-m", "--message", help="The snapshot's message.")
@click.option("--strict", is_flag=True, help="Exit 1 if any record is malformed.")
@click.option("--no-redact", is_flag=True, help="Store secrets as they are.")
@click.option(
    "--force", is_flag=True, help="Read unchanged files too, mend damage, and revive forgotten conversations."
)
@click.option("--dry-run", is_flag=True, help="Report what would be added, and add nothing.")
@click.option("-v", "--verbose", is_flag=True, help="Name every place looked in, and each file passed over.")
@common_options
def command(
    paths: tuple[str, ...], strict: bool, no_redact: bool, verbose: bool, as_json: bool, **options: Any
) -> None:
    """Import logs, and make a snapshot if anything changed.

    A PATH is a file, a folder, or - for standard input. A malformed record is reported, and the
    rest goes in. `ingest` is another name for this command.

    \b
    Example:
      lattice add examples/logs
    """
    if not paths and not options["discover"]:
        raise InvalidArgument("There is nothing to add.", "Name files or folders, or use --all.")
    if options["everywhere"] and not options["discover"]:
        raise InvalidArgument("--everywhere goes with --all.")
    stream = sys.stdin.buffer if "-" in paths else None
    files = [file for path in paths if path != "-" for file in _expanded(path)]
    report = open_store().add(*files, stream=stream, redact=not no_redact, recheck=strict, **options)
    print_report(report, verbose=verbose, quiet=as_json)
    if as_json:
        output.emit(report)
    exit_with(1 if report.failed or (strict and report.errors) else 0)


def _expanded(path: str) -> list[str]:
    """Expands `~`, `*` and `?` on Windows, whose shells leave that to the program."""
    if sys.platform == "win32":
        from glob import glob

        path = os.path.expanduser(path)  # noqa: PTH111
        return sorted(glob(path.replace("[", "[[]"), recursive=True)) or [path]  # noqa: PTH207
    return [path]


def print_report(report: AddReport, *, verbose: bool = False, quiet: bool = False) -> None:
    """Prints an import's problems on stderr and, unless `quiet`, what it did on stdout."""
    _print_problems("error", "red", report.errors)
    _print_problems("warning", "yellow", report.warnings)
    if unread := report.unread_warning():
        output.note(output.inline(unread), "warning", "yellow")
    if not quiet:
        output.say(*_lines(report, verbose))


def _print_problems(label: str, colour: str, problems: list[ImportProblem]) -> None:
    """Prints the first few problems on stderr, and says where to find the rest."""
    for problem in problems[:_PROBLEMS_SHOWN]:
        output.note(render.import_problem(problem), label, colour)
    if len(problems) > _PROBLEMS_SHOWN:
        output.note(
            f"and {len(problems) - _PROBLEMS_SHOWN:,} more; see `lattice inspect --audit`", label, colour
        )


def _lines(report: AddReport, verbose: bool) -> Iterator[str]:
    """Yields where the import looked, what it added, and its other counts."""
    yield from _places(report, verbose)
    if verbose:
        for file in report.passed_over:
            yield f"Passed over {render.path(file.path)}: {output.inline(file.reason)}"
    added = f"{plural(report.events_added, 'event')} in {plural(report.conversations, 'conversation')}"
    if report.dry_run:
        yield f"Would add {added}."
    elif report.snapshot and report.renewed and not report.conversations:
        yield f"Brought the index up to date: snapshot {render.identifier(report.snapshot)}."
    elif report.snapshot:
        yield f"Added {added}: snapshot {render.identifier(report.snapshot)}."
    else:
        yield "Nothing new."
    if details := ", ".join(_details(report)):
        yield output.paint(details, dim=True)
    if report.passed_over and not verbose:
        yield output.paint("--verbose names what was passed over.", dim=True)


def _places(report: AddReport, verbose: bool) -> Iterator[str]:
    """Yields a line for each configured root, and for each agent that was found. `verbose` lists all."""
    if verbose:
        groups = [[folder] for folder in report.searched]
    else:
        groups = [[folder] for folder in report.searched if folder.agent is None]
        found = (folder for folder in report.searched if folder.agent and folder.exists)
        groups += [list(group) for _, group in groupby(found, lambda folder: folder.agent)]
    for first, *more in groups:
        line = f"{first.agent or 'root':9} {render.path(first.path)}"
        if more:
            line += f" and {plural(len(more), 'other place')}"
        yield line if first.exists else output.paint(f"{line} (not there)", dim=True)
    if report.searched and not groups:
        yield "Found no agent's logs. --verbose lists where lattice looked."


def _details(report: AddReport) -> Iterator[str]:
    """Yields a phrase for each of the report's counts that is not zero."""
    if report.files:
        unchanged = f" ({report.unchanged:,} unchanged)" if report.unchanged else ""
        yield plural(report.files, "log") + unchanged
    if report.renewed:
        yield f"{plural(report.renewed, 'stored conversation')} read again"
    if report.skipped:
        yield f"{plural(report.skipped, 'record')} without conversation"
    if report.redactions:
        yield f"{plural(report.redactions, 'secret')} redacted"
    if report.observations:
        yield f"{plural(report.observations, 'pending tool result')} folded in"
    if report.other_files:
        yield f"{plural(report.other_files, 'other file')} passed over"
    if report.other_projects:
        yield f"{plural(report.other_projects, 'log')} of other projects left for --everywhere"
    if report.kept_out:
        yield f"{plural(report.kept_out, 'private or ignored log')} kept out"
    if report.errors:
        yield plural(len(report.errors), "error")
