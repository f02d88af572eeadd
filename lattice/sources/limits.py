"""How much a source may hold. Each limit is far above real use; docs/agents.md lists them."""

MIB = 1024 * 1024

RECORD_BYTES = 128 * MIB
DOCUMENT_BYTES = 512 * MIB
"""One conversation in a JSON or Markdown document, which is held in memory whole."""
UNPACKED_BYTES = 16 * 1024 * MIB
UNPACKED_RATIO = 1000
"""Past `DOCUMENT_BYTES`, a compressed file may grow this many times over. Logs grow about tenfold."""
NESTING = 200

OPENING_RECORDS = 1000
OPENING_BYTES = 16 * MIB
"""How far into a log its format and its identity are looked for."""


def too_large(what: str, limit: int) -> str:
    """Words the reason for refusing something that is past a limit."""
    return f"{what} is larger than the limit of {limit / MIB:,.0f} MiB"


def beyond_opening(finding: str, unit: str = "lines") -> str:
    """Words the reason for refusing a file of which only the start was read.

    `finding` is what that start lacks.
    """
    reach = f"{OPENING_RECORDS:,} {unit} or {OPENING_BYTES / MIB:,.0f} MiB"
    return f"{finding} within the limit of its first {reach}"


def unpacked_limit(packed_bytes: int | None) -> int:
    """Returns how many bytes a compressed source of this size, or of unknown size, may unpack to."""
    if packed_bytes is None:
        return UNPACKED_BYTES
    return min(UNPACKED_BYTES, max(DOCUMENT_BYTES, packed_bytes * UNPACKED_RATIO))
