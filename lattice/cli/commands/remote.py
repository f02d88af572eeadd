import click

from lattice.api import Store
from lattice.cli import output
from lattice.cli.context import common_options, open_store
from lattice.sync.transport.addresses import without_credentials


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
    context.obj = as_json
    if context.invoked_subcommand is None:
        _show(open_store(), as_json)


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
        _show(store, as_json=True)


@command.command("remove")
@click.argument("name")
@common_options
@click.pass_obj
def remove(json_before: bool, name: str, as_json: bool) -> None:
    """Remove a remote from the settings. Nothing is deleted, here or there."""
    store = open_store()
    store.remove_remote(name)
    if as_json or json_before:
        _show(store, as_json=True)


def _show(store: Store, as_json: bool) -> None:
    remotes = {name: without_credentials(url) for name, url in sorted(store.remotes().items())}
    if as_json:
        output.emit({"remotes": [{"name": name, "url": url} for name, url in remotes.items()]})
    else:
        width = max(map(len, remotes), default=0)
        output.say(*(output.safe(f"{name:{width}}  {url}") for name, url in remotes.items()))
