"""Where things lie in a snapshot's tree, and the BLAKE3 root over them."""

from collections.abc import Mapping

from objects_format.errors import FormatError, FormatTooNew
from objects_format.ids import OBSERVATION_PREFIX, content_id

FORMAT_VERSION = 2
"""The newest format that this code reads. A snapshot states the lowest that its store needs."""

FIRST_FORMAT = 1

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

DATED = "dated"
UNDATED = "undated"
SLOT_MILLISECONDS = 3 * 3600 * 1000 // 8
SLOT_DIGITS = 8
LAST_TIME = SLOT_MILLISECONDS * 8**SLOT_DIGITS - 1


def fan_path(name: str) -> str:
    """The directories above an item, one character each: its id's first hex digits."""
    return name.removeprefix(OBSERVATION_PREFIX)[:FAN_DEPTH]


def chunk_name(number: int, side: bool) -> str:
    return f"side-{number:06}" if side else f"{number:06}"


def episode_path(name: str, start: int | None) -> tuple[str, ...]:
    """An episode's place under `summary/`: the octal digits of its time slot, or else of its name."""
    if start is None:
        return (UNDATED, *f"{int(name[:3], 16):04o}", name)
    return (DATED, *f"{start // SLOT_MILLISECONDS:0{SLOT_DIGITS}o}", name)


def encode_sums(digests: Mapping[str, str]) -> bytes:
    """A directory's listing as `b3sum` prints it. The hash of this is the directory's digest."""
    return "".join(f"{digests[name]}  {name}\n" for name in sorted(digests)).encode()


def decode_sums(data: bytes) -> dict[str, str]:
    return {line[66:]: line[:64] for line in data.decode("utf-8", "replace").splitlines()}


def root_digest(digests: Mapping[str, str]) -> str:
    """The BLAKE3 root, from the digests of those `CONTENT` directories that exist."""
    return content_id(encode_sums(digests))


def encode_format(version: int = FIRST_FORMAT) -> bytes:
    return b"%d\n" % version


def check_format(data: bytes) -> int:
    """The version that a `format` file states, if this code reads it."""
    version = data.strip()
    if not version.isdigit() or len(version) > 9 or int(version) < 1:
        raise FormatError(f"the format version reads {data[:20]!r}")
    if int(version) > FORMAT_VERSION:
        raise FormatTooNew(f"format {int(version)} is newer than format {FORMAT_VERSION}")
    return int(version)
