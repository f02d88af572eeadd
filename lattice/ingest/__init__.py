"""Imports logs. `add.py` shows the whole pipeline; each stage has a module."""
