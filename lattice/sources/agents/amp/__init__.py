"""Amp: a JSON document for each thread, kept by older builds or printed by `amp threads export`."""

from pathlib import Path

from lattice.sources.agent import Agent
from lattice.sources.places import application_data, xdg_data_home


def _places() -> list[Path]:
    roots = dict.fromkeys((xdg_data_home(), application_data(local=True)))
    return [root / "amp" / "threads" for root in roots]


AGENT = Agent(places=_places)
