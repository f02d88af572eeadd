"""`lattice remote`: lists, adds or removes remotes."""

import click

from lattice.api import Store
from lattice.cli import output
from lattice.cli.context import common_options, open_store


@click.group("remote", invoke_without_command=True)
@click.option("-v", "--verbose", is_flag=True, hidden=True, expose_value=False)
@common_options
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, add or remove the remotes that push and pull use.

    A remote is a bare git repository on a path, SSH or HTTPS. Keep it private: whoever can read it
    can read the conversations.

    \b
    Example:
      lattice remote add backup git@example.com:team/memory.git
    """
    context.obj = as_json  # `--json` may come before the subcommand, which receives it as `json_before`.
    if context.invoked_subcommand is None:
        _list_remotes(open_store(), as_json)


@command.command("add")
@click.argument("name")
@click.argument("url")
@click.option("--force", is_flag=True, help="Allow the remote that the project's code goes to.")
@common_options
@click.pass_obj
def add(json_before: bool, name: str, url: str, force: bool, as_json: bool) -> None:
    """Add a remote. URL is a path, host:path, or an ssh:// or https:// URL."""
    store = open_store()
    store.add_remote(name, url, force=force)
    if as_json or json_before:
        _list_remotes(store, as_json=True)


@command.command("remove")
@click.argument("name")
@common_options
@click.pass_obj
def remove(json_before: bool, name: str, as_json: bool) -> None:
    """Remove a remote from the settings. Nothing is deleted, here or there."""
    store = open_store()
    store.remove_remote(name)
    if as_json or json_before:
        _list_remotes(store, as_json=True)


def _list_remotes(store: Store, as_json: bool) -> None:
    remotes = dict(sorted(store.remotes(credentials=False).items()))
    if as_json:
        output.emit({"remotes": [{"name": name, "url": url} for name, url in remotes.items()]})
    else:
        width = max(map(len, remotes), default=0)
        output.say(*(output.safe(f"{name:{width}}  {url}") for name, url in remotes.items()))
