"""lattice: git for what coding agents said and saw."""
