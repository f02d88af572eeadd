"""`lattice resume`: puts a session's log back, and starts its agent on it."""

import shlex
from pathlib import Path

import click
from msgspec.structs import replace

from lattice.api import Resumption
from lattice.cli import output
from lattice.cli.consent import can_ask
from lattice.cli.context import common_options, exit_with, open_store
from lattice.errors import LatticeError
from lattice.system.process import Child
from lattice.system.programs import find_program
from lattice.text.formatting import plural


@click.command("resume")
@click.argument("name")
@click.argument("arguments", metavar="[-- ARGUMENT...]", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Say what would be done, and do nothing.")
@common_options
def command(name: str, arguments: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Go on with a session in its agent, even after its log has been deleted.

    Puts back the files that are missing, and never overwrites one. The agent starts in the session's
    folder or, if that is gone, in this one, with any ARGUMENT added to its command. With --json it is
    not started.

    \b
    Example:
      lattice resume --dry-run $(lattice ls -n 1 --agent claude | cut -c 1-10)
    """
    plan = open_store().resume(name, dry_run=dry_run)
    click.get_current_context().close()  # Closes the store, since the agent may run for hours.
    plan = replace(plan, command=[*plan.command, *arguments])
    if as_json:
        output.emit(plan)
        return
    _report(plan, dry_run)
    action = f"in {output.inline(plan.cwd)}:\n  {output.inline(shlex.join(plan.command))}"
    if dry_run:
        output.say(f"Would run {action}")
        return
    program = find_program(plan.command[0])
    if program is None:
        hint = f"The log is in place. Install it, and run {action}"
        raise LatticeError(f"`{plan.command[0]}` is not installed, or not on PATH.", hint)
    if _needs_consent(plan) and can_ask():
        if not click.confirm(f"Will run {action}\nGo ahead?", default=True, err=True):
            return
    else:
        output.note(f"Running {action}")
    exit_with(Child().attend([program, *plan.command[1:]], plan.cwd))


def _report(plan: Resumption, dry_run: bool) -> None:
    """Says what was restored, and what the agent will find changed. Its own output may be piped."""
    say = output.say if dry_run else output.note
    verb = "Would restore" if dry_run else "Restored"
    others = len(plan.files) - bool(plan.restored)
    if plan.subagent:
        say(f"{output.short(plan.subagent)} is a subagent of the session {output.short(plan.id)}.")
    if plan.restored:
        say(f"{verb} {output.inline(plan.log)}")
    if others:
        say(f"{verb} {plural(others, 'file')} that the log refers to.")
    if plan.missing_folder:
        say(f"The session began in {output.inline(plan.missing_folder)}, which is not here.")
    if plan.redacted:
        output.warn("Secrets were redacted. The agent will see [REDACTED:...] where they were.")
    if plan.missing_records:
        output.warn(
            f"The log here lacks {plural(plan.missing_records, 'stored record')}, and was left as it is. "
            f"To go on from the stored one, move away {output.inline(plan.log)}"
        )


def _needs_consent(plan: Resumption) -> bool:
    """Whether to ask first: the agent would hide the warning, or the store chose the folder."""
    here = Path.cwd().resolve()
    return plan.missing_records > 0 or here != Path(plan.cwd)
