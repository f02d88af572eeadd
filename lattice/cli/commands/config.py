from typing import Any

import click
import msgspec

from lattice.cli import output
from lattice.cli.context import common_options, exit_with, open_store
from lattice.errors import InvalidArgument
from lattice.store.config import parse_value, rule_for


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
        settings = store.config()
        lines = (f"{name} = {_spelled(value)}".rstrip() for name, value in settings.items())
        return output.emit(settings) if as_json else output.say(*map(output.safe, lines))
    if unset or value is not None:
        store.configure(key, None if value is None else parse_value(key, value))
        return output.emit({"key": key, "value": store.config().get(key)}) if as_json else None
    rule_for(key)
    current = store.config().get(key)
    if as_json:
        output.emit({"key": key, "value": current})
    elif current is not None:
        output.say(output.safe(_spelled(current)))
    return exit_with(1 if current is None and not as_json else 0)


def _spelled(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else msgspec.json.encode(value).decode()
