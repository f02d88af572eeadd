"""What `why` and `blame` return. Line numbers count from 1, and times are ISO 8601 in UTC."""

from msgspec import Struct

from lattice.citations import Citation


class Quote(Struct, frozen=True):
    """A message, whole. `record` is its id, which `show` takes."""

    record: str
    text: str
    time: str | None
    source: Citation


class Turn(Struct, frozen=True, kw_only=True):
    """What a person typed, the `lines` that came of it, and what the agent said of them.

    `earlier_prompt` is what a prompt of a few words, such as "go ahead", follows up. `edits` are the
    records of the edit calls.
    """

    prompt: Quote | None
    earlier_prompt: Quote | None
    reply: Quote | None
    lines: int
    edits: list[str]


class Writer(Struct, frozen=True, kw_only=True):
    """A conversation that wrote `lines` of the lines asked about, and `removed` others.

    `parent` is the conversation that started it as a subagent.
    """

    id: str
    agent: str
    title: str
    parent: str | None
    lines: int
    removed: int
    files: list[str]
    turns: list[Turn]


class Why(Struct, frozen=True, kw_only=True):
    """The conversations behind some code, most lines first.

    `commit` is set if one commit was asked about, and `path` if lines of a file were. `commits` are those
    that were looked at, and `lines` counts what they add, or the lines asked about.
    """

    commit: str | None = None
    path: str | None = None
    commits: list[str] = []
    lines: int
    conversations: list[Writer]
    warnings: list[str] = []


class BlamedLine(Struct, frozen=True):
    """A line, and if an agent wrote it, the conversation, the edit call's record and the person's prompt."""

    line: int
    text: str
    conversation: str | None = None
    record: str | None = None
    prompt: str | None = None


class BlamedRun(Struct, frozen=True, kw_only=True):
    """The lines from `first` to `last`, which the edit call in `record` wrote at `time`."""

    first: int
    last: int
    conversation: str
    agent: str
    title: str
    time: str | None
    record: str
    prompt: str | None
    prompt_record: str | None


class Blame(Struct, frozen=True, kw_only=True):
    """A file, by its `path` inside the checkout. `runs` cover those of its `lines` that agents wrote."""

    path: str
    lines: list[BlamedLine]
    runs: list[BlamedRun]
    warnings: list[str] = []
