"""What decoding can raise."""


class FormatError(ValueError):
    """Bytes that do not mean what the format says they must."""


class FormatTooNew(FormatError):
    """Bytes written by a later version of the format."""
