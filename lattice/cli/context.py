"""What every command shares: the `--store` and `--json` options, and opening the store."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from lattice.api import Store
from lattice.cli.notices import print_notices
from lattice.cli.progress import progress

F = TypeVar("F", bound=Callable[..., Any])

_STORE_KEY = "lattice.store"


def _remember_store(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        context.meta[_STORE_KEY] = path


def store_option(function: F) -> F:
    """Adds `--store`. The command does not receive it: `store_path` and `open_store` read it."""
    return click.option(
        "--store",
        metavar="DIR",
        type=click.Path(path_type=Path),
        callback=_remember_store,
        expose_value=False,
        help="The store to use, instead of LATTICE_DIR or the nearest one.",
    )(function)


def json_option(function: F) -> F:
    """Adds `--json`, which the command receives as `as_json`."""
    return click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")(function)


def common_options(function: F) -> F:
    """Adds `--json` and `--store`."""
    return json_option(store_option(function))


def store_path() -> Path | None:
    """Returns what `--store` gave, before or after the command's name."""
    path: Path | None = click.get_current_context().meta.get(_STORE_KEY)
    return path


def open_store(*, damaged: bool = False) -> Store:
    """Opens the store. When the command ends, it prints the store's notices and closes it."""
    store = Store(store_path(), progress=progress(), damaged=damaged, repack_in_background=True)
    context = click.get_current_context()
    context.call_on_close(lambda: print_notices(store))
    return context.with_resource(store)


def exit_with(status: int) -> None:
    """Ends the command with `status`, unless that is 0."""
    if status:
        click.get_current_context().exit(status)
