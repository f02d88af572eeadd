"""The one estimate of a model's tokens."""

BYTES_PER_TOKEN = 3


def estimate_tokens(byte_count: int) -> int:
    return -(-byte_count // BYTES_PER_TOKEN)
