"""Where things lie in a snapshot's tree, and the BLAKE3 root over them."""

from collections.abc import Mapping

from objects_format.errors import FormatError, FormatTooNew
from objects_format.ids import OBSERVATION_PREFIX, content_id

FORMAT_VERSION = 2
"""The newest format that this code reads. A snapshot states the lowest that its store needs."""

FIRST_FORMAT = 1
FIRST_AGENTS = frozenset((
    "claude", "codex", "pi", "cursor", "kiro", "gemini", "opencode",
    "chatgpt", "claude-ai", "canonical", "generic",
))  # fmt: skip
"""The agents of release 1.0.0, which fails on a store that holds any other."""

FORMAT = "format"
CONVERSATIONS = "conversations"
ARTIFACTS = "artifacts"
OBSERVATIONS = "observations"
INDEX = "index"
SUMMARY = "summary"
CONTENT = (ARTIFACTS, CONVERSATIONS, OBSERVATIONS)

SUMS = "B3SUMS"
CONVERSATION_FILE = "conversation.json"
MANIFEST_FILE = "manifest.json"
OUTLINE_FILE = "outline.json"
NODE_FILE = "node.json"
DERIVER_FILE = "deriver"
SPANS_SUFFIX = ".spans"

FAN_DEPTH = 3

# The summary tree files each episode under its time slot of 22.5 minutes, one octal digit to a level.
DATED = "dated"
UNDATED = "undated"
SLOT_MILLISECONDS = 3 * 3600 * 1000 // 8
SLOT_DIGITS = 8
LAST_TIME = SLOT_MILLISECONDS * 8**SLOT_DIGITS - 1


def fan_path(name: str) -> str:
    """Returns the directories above an item, one character each: the first hex digits of its id."""
    return name.removeprefix(OBSERVATION_PREFIX)[:FAN_DEPTH]


def chunk_name(number: int, side: bool) -> str:
    """Returns a chunk's file name in its version's directory. `side` is for the chunks of sidecar files."""
    return f"side-{number:06}" if side else f"{number:06}"


def episode_path(name: str, start: int | None) -> tuple[str, ...]:
    """Returns an episode's path under `summary/`: the octal digits of its time slot, or else of its name."""
    if start is None:
        name_digits = f"{int(name[:3], 16):04o}"
        return (UNDATED, *name_digits, name)
    slot_digits = f"{start // SLOT_MILLISECONDS:0{SLOT_DIGITS}o}"
    return (DATED, *slot_digits, name)


def encode_sums(digests: Mapping[str, str]) -> bytes:
    """Returns a directory's listing as `b3sum` prints it. The listing's hash is the directory's digest."""
    return "".join(f"{digests[name]}  {name}\n" for name in sorted(digests)).encode()


def decode_sums(data: bytes) -> dict[str, str]:
    """Reads the digests by name from a listing, whose lines are 64 hex digits, two spaces and a name."""
    return {line[66:]: line[:64] for line in data.decode("utf-8", "replace").splitlines()}


def root_digest(digests: Mapping[str, str]) -> str:
    """Returns the BLAKE3 root, from the digests of those `CONTENT` directories that exist."""
    return content_id(encode_sums(digests))


def encode_format(version: int = FIRST_FORMAT) -> bytes:
    """Returns the bytes of a `format` file."""
    return b"%d\n" % version


def format_for(agent: str) -> int:
    """Returns the lowest format that can hold a conversation of this agent."""
    return FIRST_FORMAT if agent in FIRST_AGENTS else 2


def check_format(data: bytes) -> int:
    """Returns the version that a `format` file states. Raises `FormatTooNew` if this code cannot read it."""
    version = data.strip()
    if not version.isdigit() or len(version) > 9 or int(version) < 1:
        raise FormatError(f"the format version reads {data[:20]!r}")
    if int(version) > FORMAT_VERSION:
        raise FormatTooNew(f"format {int(version)} is newer than format {FORMAT_VERSION}")
    return int(version)
