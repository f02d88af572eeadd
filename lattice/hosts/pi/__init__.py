"""Pi's side of lattice. The module in `extension/` only forwards events here, through `lattice hook pi`."""

GET_TOOL = "context_vault_obs_get"
