"""What every command shares: the `--store` and `--json` options, and opening the store."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from lattice.api import Store
from lattice.cli.progress import progress

F = TypeVar("F", bound=Callable[..., Any])

_STORE = "lattice.store"


def _remember_store(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        context.meta[_STORE] = path


def store_option(function: F) -> F:
    return click.option(
        "--store",
        metavar="DIR",
        type=click.Path(path_type=Path),
        callback=_remember_store,
        expose_value=False,
        help="The store to use, instead of LATTICE_DIR or the nearest one.",
    )(function)


def common_options(function: F) -> F:
    """Adds `--json`, passed as `as_json`, and `--store`."""
    return click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")(
        store_option(function)
    )


def store_path() -> Path | None:
    """What `--store` gave, before or after the command's name."""
    path: Path | None = click.get_current_context().meta.get(_STORE)
    return path


def open_store() -> Store:
    """The store, closed when the command ends."""
    return click.get_current_context().with_resource(Store(store_path(), progress=progress()))


def exit_with(status: int) -> None:
    if status:
        click.get_current_context().exit(status)
