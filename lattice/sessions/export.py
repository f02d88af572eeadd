"""`export`: a conversation as a file, written a message at a time."""

import re
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from lattice.cache.receipts import find_receipts
from lattice.errors import InvalidArgument
from lattice.history.names import NamedConversation
from lattice.sources.messages import Message
from lattice.store.repository import Repository
from lattice.system import clock


def export(repository: Repository, named: NamedConversation, format: str) -> Iterator[bytes]:
    """Returns a conversation as the blocks of a file in `format`.

    `raw` is the source's bytes. The other formats give a tool's whole output in place of its receipt.
    """
    if format == "raw":
        return named.version.export()
    messages = (_with_outputs(repository, message) for message in named.messages())
    if format == "markdown":
        return as_markdown(named, map(_in_local_time, messages))
    if format == "canonical":
        return _as_canonical(named, messages)
    raise InvalidArgument(f"There is no format {format!r}.", "Choose from raw, markdown, canonical.")


def _with_outputs(repository: Repository, message: Message) -> Message:
    """Returns the message with each receipt replaced by its output, unless that has been removed."""
    if message.kind != "tool_result":
        return message
    text = message.text
    for receipt in reversed(list(find_receipts(text))):
        observation = repository.observation(receipt.observation)
        output = repository.artifact(observation.artifact, repository.contents(None)) if observation else None
        if output is not None:
            text = text[: receipt.start] + output.decode("utf-8", "replace") + text[receipt.end :]
    return replace(message, text=text)


def _in_local_time(message: Message) -> Message:
    if message.time is None:
        return message
    local = clock.to_local(clock.parse(message.time)).isoformat()
    return replace(message, time=local.replace("+00:00", "Z"))


def as_markdown(named: NamedConversation, messages: Iterable[Message]) -> Iterator[bytes]:
    """Yields a conversation as Markdown: a title, then a section for each message."""
    conversation, version = named.conversation, named.version
    yield f"# {version.title or conversation.id[:12]}\n\n".encode()
    yield f"{conversation.node.agent} conversation `{conversation.id}`\n".encode()
    for message in messages:
        when = f" ({message.time})" if message.time else ""
        body = message.text if message.kind in ("message", "thinking") else _fenced(message.text)
        yield f"\n## {message.speaker}{when}\n\n{body}\n".encode()


def _fenced(text: str) -> str:
    """Returns `text` in a code fence that is longer than any run of backticks in it."""
    runs = re.findall("`{3,}", text) if "```" in text else []  # The plain test is many times faster.
    fence = "`" * max([3, *(len(run) + 1 for run in runs)])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def _as_canonical(named: NamedConversation, messages: Iterable[Message]) -> Iterator[bytes]:
    """Yields a conversation as one indented JSON document, a message at a time."""
    header = {"schema": "context-lattice/v1", "conversation_id": named.conversation.id}
    if named.version.title:
        header["title"] = named.version.title
    yield _indented(header).removesuffix(b"\n}") + b',\n "messages": ['
    separator = b""
    for message in messages:
        yield separator + (b"\n" + _indented(_canonical(message))).replace(b"\n", b"\n  ")
        separator = b","
    yield b"\n ]\n}\n"


def _indented(document: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document), indent=1)


def _canonical(message: Message) -> dict[str, object]:
    optional = {
        "kind": message.kind if message.kind != "message" else None,
        "tool": message.tool,
        "timestamp": message.time,
        "name": message.name,
        "fact_key": message.fact_key,
        "entities": message.entities,
    }
    given = {key: value for key, value in optional.items() if value}
    return {"role": message.role, "content": message.text, **given}
