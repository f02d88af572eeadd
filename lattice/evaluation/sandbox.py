"""A store that lasts for one evaluation, and owes nothing to the user's store, clock, time zone or host."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from lattice.api import Store
from lattice.evaluation.transcripts import ScriptedConversation, write_log
from lattice.system import clock


@contextmanager
def sandbox(conversations: Iterable[ScriptedConversation], today: datetime) -> Iterator[Store]:
    """A store of `conversations`. While it is open, the whole process takes the time to be `today`."""
    with (
        TemporaryDirectory(prefix="lattice-") as folder,
        _variable("LATTICE_NOW", today.isoformat()),
        _variable("TZ", "UTC"),
        _variable("LATTICE_HOST", "evaluation"),
        Store.init(folder) as store,
    ):
        logs = Path(folder) / "logs"
        logs.mkdir()
        for conversation in conversations:
            write_log(conversation, logs)
        store.add(logs)
        yield store


@contextmanager
def _variable(name: str, value: str) -> Iterator[None]:
    """Sets an environment variable for the length of the block."""
    before = os.environ.get(name)
    os.environ[name] = value
    clock.reread_zone()
    try:
        yield
    finally:
        if before is None:
            del os.environ[name]
        else:
            os.environ[name] = before
        clock.reread_zone()
