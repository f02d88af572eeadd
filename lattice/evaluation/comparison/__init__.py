"""`lattice eval` and `lattice demo`: ten teams' history, remembered in four ways at one budget."""
