"""Measures search on built-in conversations, in temporary stores. See docs/evaluation.md."""
