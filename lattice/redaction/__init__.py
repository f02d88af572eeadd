"""Finding secrets and replacing them with markers, before anything is hashed. See docs/redaction.md."""

from lattice.redaction.cleaner import Cleaner
from lattice.redaction.known import fingerprints
from lattice.redaction.markers import matches_around_markers
from lattice.redaction.rules import ID_RULES_VERSION, spans
from lattice.redaction.streaming import StreamCleaner

__all__ = ["ID_RULES_VERSION", "Cleaner", "StreamCleaner", "fingerprints", "matches_around_markers", "spans"]
