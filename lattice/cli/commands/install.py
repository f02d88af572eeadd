from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from lattice.cli import output
from lattice.cli.context import F, common_options, store_path
from lattice.cli.output import safe
from lattice.install import HOSTS

if TYPE_CHECKING:
    from lattice.install.plans import InstallPlan

_DONE = {"create": "Created", "update": "Updated", "delete": "Deleted"}


def setup_options(function: F) -> F:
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
def command(host: str, no_receipts: bool, everywhere: bool, dry_run: bool, as_json: bool) -> None:
    """Connect Claude Code, Codex or Pi to the store.

    HOST is claude, codex or pi. From then on its conversations and tool results are saved as they
    happen, and it can search them. Your other settings are kept, and a store is made if there is
    none. It is safe to repeat, and that is how to turn receipts off or on again.

    \b
    Example:
      lattice install claude
    """
    from lattice.install.plans import plan_install

    plan = plan_install(host, everywhere=everywhere, store=store_path(), receipts=not no_receipts)
    if not dry_run:
        plan.carry_out()
    if as_json:
        return output.emit(as_document(host, plan, dry_run))
    if plan.creates_store:
        output.say(f"{'Would create' if dry_run else 'Created'} the store {safe(str(plan.store))}.")
    changed = changed_files(plan, dry_run)
    output.say(*changed or [f"lattice is already installed in {HOSTS[host]}."])
    if changed and not dry_run:
        output.say(f"{HOSTS[host]} now uses {_describe_store(plan)}.", "", *plan.next_steps)
    return None


def _describe_store(plan: InstallPlan) -> str:
    path = safe(str(plan.store))
    return f"the store {path}" if plan.serves_one_store else f"each project's own store, or else {path}"


def changed_files(plan: InstallPlan, dry_run: bool) -> list[str]:
    verbs = {action: f"Would {action}" for action in _DONE} if dry_run else _DONE
    return [f"{verbs[c.action]} {safe(str(c.path))} ({c.holds})." for c in plan.changes if c.action != "keep"]


def as_document(host: str, plan: InstallPlan, dry_run: bool) -> dict[str, object]:
    return {
        "host": host,
        "dry_run": dry_run,
        "store": plan.store and str(plan.store),
        "store_created": plan.creates_store,
        "files": [{"path": str(c.path), "action": c.action, "holds": c.holds} for c in plan.changes],
        "next_steps": plan.next_steps,
    }
