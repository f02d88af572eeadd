"""The command line: each command parses, calls `lattice.Store`, and renders what it returns."""
