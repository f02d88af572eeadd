"""The defaults and limits of a search, apart so that `--help` needs no index."""

ROLES = ("user", "assistant", "tool", "system")
KINDS = ("message", "thinking", "tool_call", "tool_result", "artifact")
CHANNELS = ("bm25", "vector", "tree")

DEFAULT_LIMIT = 10
DEFAULT_BUDGET = 2000
MIN_REPLY_BYTES = 256
