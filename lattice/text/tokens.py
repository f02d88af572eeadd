"""Estimates how many tokens a model will count in a text."""

BYTES_PER_TOKEN = 3


def estimate_tokens(byte_count: int) -> int:
    """Returns the estimate for a text of this many bytes, rounded up."""
    return (byte_count + BYTES_PER_TOKEN - 1) // BYTES_PER_TOKEN
