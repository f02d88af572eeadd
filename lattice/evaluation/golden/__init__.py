"""`lattice golden-eval`: labelled questions about coding sessions, and the gates that search must pass."""
