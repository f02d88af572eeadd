"""Pi's side of lattice. The module in `extension/` only forwards events here, through `lattice hook pi`."""

from lattice.api import Store
from lattice.hosts.hooks.event import HookEvent

GET_TOOL = "context_vault_obs_get"


def open_configured(event: HookEvent) -> Store:
    """Opens the store, with the project's `.pi/context-vault.json` laid over its own settings."""
    return event.open_store(event.workspace.pi_settings())
