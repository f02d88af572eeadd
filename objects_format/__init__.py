"""What the bytes of a lattice store mean: pure functions, with no I/O. See docs/format.md.

The names in `__all__` are public and stay compatible. Everything else is internal.
"""

from objects_format.chunking import Chunk, chunk_lines, chunk_pieces
from objects_format.errors import FormatError, FormatTooNew
from objects_format.framing import Piece, Record, Span
from objects_format.ids import content_id, conversation_id
from objects_format.layout import FORMAT_VERSION

__all__ = [
    "FORMAT_VERSION",
    "Chunk",
    "FormatError",
    "FormatTooNew",
    "Piece",
    "Record",
    "Span",
    "chunk_lines",
    "chunk_pieces",
    "content_id",
    "conversation_id",
]
