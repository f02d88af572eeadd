"""`lattice remote`: lists, adds or removes remotes."""

from pathlib import Path

import click

from lattice.api import Store
from lattice.cli import output, render
from lattice.cli.context import common_options, open_store


@click.group("remote", invoke_without_command=True)
@click.option("-v", "--verbose", is_flag=True, hidden=True, expose_value=False)
@common_options
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, add or remove the remotes that push and pull use.

    A remote is a bare git repository on a path, SSH or HTTPS. Whoever can read it can read the
    conversations, unless it is added with --key.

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
@click.option(
    "--key",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Encrypt the remote with the age identity in FILE, which is created if it is missing.",
)
@common_options
@click.pass_obj
def add(json_before: bool, name: str, url: str, force: bool, key: Path | None, as_json: bool) -> None:
    """Add a remote. URL is a path, host:path, or an ssh:// or https:// URL."""
    store = open_store()
    added = store.add_remote(name, url, force=force, key=key)
    if key:
        path = render.path(store.setting(f"keys.{name}"))
        output.warn(
            f"{'Created the key' if added.key_created else 'The key is'} {path}. Nothing else opens {name}: "
            "a lost key is a lost backup. Keep a copy off this machine."
        )
    elif added.is_server:
        output.warn(f"The host of {name} can read everything that you push. To encrypt it, use --key FILE.")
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
    keys = {name: store.config().get(f"keys.{name}") for name in remotes}
    if as_json:
        output.emit(
            {"remotes": [{"name": name, "url": url, "key": keys[name]} for name, url in remotes.items()]}
        )
        return
    width = max(map(len, remotes), default=0)
    for name, url in remotes.items():
        encryption = f"  (encrypted with {keys[name]})" if keys[name] else ""
        output.say(output.safe(f"{name:{width}}  {url}{encryption}"))
