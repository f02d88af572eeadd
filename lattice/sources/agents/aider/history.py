"""Cuts Aider's Markdown history into runs, and each run into what the person, the model and Aider said.

A prompt's lines start with `#### `, and Aider's own with `> `. A reply is written as it came, so its
headings and quotes look the same, except that they do not end in two spaces.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby

from lattice.sources.model import Found, Log, Skipped
from objects_format.framing import Piece

_HEADING = re.compile(rb"\s*# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)")
_RUN_START = re.compile(
    rb"(?m)^(?=\r?\n# aider chat started at \d)|(?<=[^\r\n]\n)(?=# aider chat started at \d)"
)
_MARKER = re.compile(rb"(####|>)(?: |\r?$)")
_SPEAKERS = {b"####": "user", b">": "system"}
_UNTRIMMED = re.compile(rb"(?m)^(?:> Aider v\S+|> Tokens: .*|#### .*)  \r?$")
# Each run repeats its command line, and masks only the keys of OpenAI and Anthropic.
_KEY_OPTION = re.compile(rb"( --(?:[\w-]*api-key|set-env)[ =](?:[\w-]+=)?)(?!\.\.\.)\S+")
_KEY_SETTING = re.compile(rb"(- (?:api_key|set_env): )\[[^\r\n]+\]")  # As `/settings` lists them.


def conversations(data: bytes) -> Iterator[Found]:
    """Yields each run in which the person said something. The first may have lost its heading."""
    found_nothing = True
    for run in _RUN_START.split(data):
        heading = _HEADING.match(run)
        opening, began = (heading[0], heading[1].decode()) if heading else (b"", "")
        pieces = [Piece(opening, framing=True), *_pieces(run[len(opening) :], _local_time(began))]
        # Two projects may start a run within the same second, so the first prompt is part of the id.
        if prompt := next((piece.data for piece in pieces if (piece.hint or "").startswith("user")), None):
            found_nothing = False
            identity = (began, b" ".join(prompt.split()))
            yield Log(agent="aider", identity=identity, pieces=[piece for piece in pieces if piece.data])
    if found_nothing:
        yield Skipped("is an Aider history that holds no prompt yet")


def _local_time(spelled: str) -> int:
    """Returns epoch milliseconds for a time that names no zone, or 0 if it is no time."""
    try:
        return int(datetime.fromisoformat(spelled).timestamp()) * 1000
    except (ValueError, OverflowError, OSError):
        return 0


def _pieces(run: bytes, time: int) -> Iterator[Piece]:
    """Yields each speaker's stretch as a record, with the blank lines around it as framing.

    The hint is the speaker, the time of the run, and the number of replies so far, which joins a
    reply's edits to the notice that they were applied.
    """
    replies = 0
    for speaker, lines in groupby(_spoken_lines(run), key=lambda line: line[0]):
        stretch = b"".join(line for _, line in lines)
        if speaker == "system":
            stretch = _KEY_SETTING.sub(rb"\1...", _KEY_OPTION.sub(rb"\1...", stretch))
        body = stretch.strip()
        before, _, after = stretch.partition(body) if body else (stretch, b"", b"")
        replies += bool(body) and speaker == "assistant"
        yield Piece(before, framing=True)
        if body:
            yield Piece(body, hint=f"{speaker} {time} {replies}")
            yield Piece(after, framing=True)


def _spoken_lines(run: bytes) -> Iterator[tuple[str, bytes]]:
    """Yields each line after its speaker. Blank lines count as the assistant's."""
    is_trimmed = not _UNTRIMMED.search(run)  # An editor may have removed the spaces at the ends of lines.
    speaker = "system"
    has_prompt = is_fenced = is_unfinished = False
    for line in run.splitlines(keepends=True):
        marker = _MARKER.match(line)
        is_ended = line.rstrip(b"\r\n").endswith(b"  ")
        if is_trimmed:
            is_marked = not is_fenced or line.startswith(b"> Tokens: ")
        else:  # A notice of several lines has the marker on its first, and the spaces on its last.
            is_marked = is_ended or line.startswith(b"> Tokens: ") or speaker != "assistant"
        if marker and is_marked and not (is_unfinished and not is_ended):
            speaker = _SPEAKERS[marker[1]]
        elif not is_unfinished:
            speaker = "assistant" if has_prompt else "system"
        has_prompt = has_prompt or speaker == "user"
        is_unfinished = has_prompt and speaker == "system" and not (is_trimmed or is_ended)
        is_fenced = speaker == "assistant" and is_fenced != line.lstrip().startswith(b"```")
        yield speaker, line
