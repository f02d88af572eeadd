"""`lattice install`: connects an agent's host to the store."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from lattice.api import HOSTS, Store
from lattice.cli import output
from lattice.cli.commands.add import print_report
from lattice.cli.context import F, common_options, store_path
from lattice.cli.output import safe
from lattice.cli.progress import progress

if TYPE_CHECKING:
    from lattice.api import InstallPlan

_PAST_TENSE = {"create": "Created", "update": "Updated", "delete": "Deleted"}


def setup_options(function: F) -> F:
    """Adds the argument and the options that `install` and `uninstall` share."""
    options: list[Callable[[F], F]] = [
        common_options,
        click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing."),
        click.option("--global", "everywhere", is_flag=True, help="In your own settings, for every project."),
        click.argument("host", metavar="HOST", type=click.Choice(list(HOSTS))),
    ]
    for option in options:
        function = option(function)
    return function


@click.command("install")
@setup_options
@click.option("--no-receipts", is_flag=True, help="Save and search, but leave every tool result as it is.")
@click.option("--sync", is_flag=True, help="Also run `lattice sync`, in the background, when a session ends.")
def command(host: str, no_receipts: bool, sync: bool, everywhere: bool, dry_run: bool, as_json: bool) -> None:
    """Connect Claude Code, Codex or Pi to the store.

    HOST is claude, codex or pi. From then on its conversations and tool results are saved as they
    happen, and it can search them. Your other settings are kept, and a store is made if there is
    none. It is safe to repeat, and that is how to turn receipts or sync off or on again. On a
    terminal it offers to import the sessions that are already there.

    \b
    Example:
      lattice install claude
    """
    plan = Store.install(
        host, everywhere=everywhere, store=store_path(), receipts=not no_receipts, sync=sync, dry_run=dry_run
    )
    if as_json:
        output.emit(as_document(host, plan, dry_run))
        return
    if plan.creates_store:
        output.say(f"{'Would create' if dry_run else 'Created'} the store {safe(str(plan.store))}.")
    changed = changed_files(plan, dry_run)
    if not changed:
        output.say(f"lattice is already installed in {HOSTS[host]}.")
        return
    output.say(*changed)
    if not dry_run:
        output.say(f"{HOSTS[host]} now uses {_describe_store(plan)}.", "")
        _offer_import(plan)
        output.say(*plan.next_steps)


def _offer_import(plan: InstallPlan) -> None:
    """Offers to import the sessions from before the installation, since no hook will ever see them."""
    if not _can_ask():
        output.say("Run `lattice add --all` to import the sessions that are already there.")
    elif click.confirm("Import the sessions that your agents already have?", default=True):
        with Store(plan.store, progress=progress()) as store:
            print_report(store.add(discover=True))
        output.say("")


def _can_ask() -> bool:
    return sys.stdin.isatty() and output.is_terminal()


def _describe_store(plan: InstallPlan) -> str:
    path = safe(str(plan.store))
    return f"the store {path}" if plan.serves_one_store else f"each project's own store, or else {path}"


def changed_files(plan: InstallPlan, dry_run: bool) -> list[str]:
    """Returns a line for each file that the plan creates, updates or deletes."""
    lines = []
    for change in plan.changes:
        if change.action != "keep":
            verb = f"Would {change.action}" if dry_run else _PAST_TENSE[change.action]
            lines.append(f"{verb} {safe(str(change.path))} ({change.holds}).")
    return lines


def as_document(host: str, plan: InstallPlan, dry_run: bool) -> dict[str, object]:
    """Returns what `install` and `uninstall` print under `--json`."""
    return {
        "host": host,
        "dry_run": dry_run,
        "store": str(plan.store) if plan.store else None,
        "store_created": plan.creates_store,
        "files": [
            {"path": str(change.path), "action": change.action, "holds": change.holds}
            for change in plan.changes
        ],
        "next_steps": plan.next_steps,
    }
