"""`lattice config`: lists, prints or changes settings."""

from typing import Any

import click
import msgspec

from lattice.api import Store
from lattice.cli import output
from lattice.cli.context import common_options, exit_with, open_store
from lattice.errors import InvalidArgument


@click.command("config", context_settings={"ignore_unknown_options": True})
@click.argument("key", required=False)
@click.argument("value", required=False)
@click.option("--unset", is_flag=True, help="Return KEY to its default.")
@common_options
def command(key: str | None, value: str | None, unset: bool, as_json: bool) -> None:
    """List the settings, print one, or change it.

    A list is written with commas, or as a TOML array.

    \b
    Example:
      lattice config vault.archive_policy errors-and-large
    """
    store = open_store()
    if unset and (key is None or value is not None):
        raise InvalidArgument("--unset takes a key and no value.")
    if key is None:
        _list_settings(store, as_json)
    elif unset or value is not None:
        store.configure(key, None if value is None else store.parse_setting(key, value))
        if as_json:
            _print_setting(store, key, as_json)
    else:
        _print_setting(store, key, as_json)


def _list_settings(store: Store, as_json: bool) -> None:
    if as_json:
        output.emit(store.config())
        return
    for key, value in store.config().items():
        output.say(output.safe(f"{key} = {_format_value(value)}".rstrip()))


def _print_setting(store: Store, key: str, as_json: bool) -> None:
    """Prints one setting. Like `git config`, it prints nothing and exits 1 if the setting has no value."""
    value = store.setting(key)
    if as_json:
        output.emit({"key": key, "value": value})
    elif value is None:
        exit_with(1)
    else:
        output.say(output.safe(_format_value(value)))


def _format_value(value: Any) -> str:
    """Formats a value as a person would type it: a string without quotes, and anything else as JSON."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    return msgspec.json.encode(value).decode()
