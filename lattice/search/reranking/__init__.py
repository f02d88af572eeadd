"""The second stage, for the `semantic` extra: learned models reorder the best messages."""
