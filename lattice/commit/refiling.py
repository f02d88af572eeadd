"""Recognises a stored log of a later agent that release 1.0.0 filed under one of its own."""

from contextlib import suppress
from pathlib import Path

from lattice.errors import StoreDamaged
from lattice.sources.model import Log
from lattice.sources.reader import read_stored
from lattice.store.contents import StoredConversation
from lattice.store.versions import Version
from objects_format.layout import FIRST_AGENTS


def rightful_agent(conversation: StoredConversation) -> str:
    """Returns the agent that detection gives the stored bytes, if it is a later one, or else its own."""
    if conversation.node.agent in FIRST_AGENTS:
        with suppress(StoreDamaged):
            version = conversation.newest
            found = read_stored(Path(conversation.cited_location(version).path), version.export())
            log = next((item for item in found if isinstance(item, Log)), None)
            if log and log.agent not in FIRST_AGENTS and _has_same_records(log, version):
                return log.agent
    return conversation.node.agent


def _has_same_records(log: Log, version: Version) -> bool:
    """Says whether the version was cut into the records that the log's adapter expects."""
    if log.lines is not None:
        return not any(chunk.spans for chunk in version.manifest.chunks)
    expected = {(piece.data, piece.hint) for piece in log.pieces if not piece.framing}
    return all((record.data, record.hint) in expected for record in version.records())
