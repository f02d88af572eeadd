"""Reads Aider's edits, which a reply spells out in fenced blocks, and the token counts in its notices."""

import re
from collections.abc import Iterator

from lattice.sources import edits
from lattice.sources.agents.aider.records import THINKING, text_of
from lattice.sources.details import Edit, RecordDetails, TokenUsage
from objects_format.framing import Record

_CHANGE = re.compile(r"(?ms)^<{5,9} SEARCH>?[ \t]*\n(.*?)^={5,9}[ \t]*\n(.*?)^>{5,9} REPLACE")
_FENCED = re.compile(r"(?ms)^([^\n]*)\n(`{3,})([^\n`]*)\n(.*?)^\2[ \t]*$")
_DIFF_HEADER = re.compile(r"(?m)^--- .*\n\+\+\+ (?:b/)?(.+)\n")
_COUNT = re.compile(r"(\d{1,9}(?:\.\d+)?)(k?) (sent|received|cache write|cache hit)")


def details(record: Record) -> RecordDetails:
    """Returns the details of one reply or notice. A call is one file's edits in one reply."""
    speaker, _, reply = (record.hint or "").partition(" ")
    text = text_of(record)
    if speaker == "assistant":
        return RecordDetails(edits=list(_edits(reply, THINKING.sub("", text))))
    if speaker != "system":
        return RecordDetails()
    model = re.search(r"(?m)^> (?:Main model|Model): (\S+)", text)
    applied = re.findall(r"(?m)^> Applied edit to (.+)", text)
    return RecordDetails(
        model=model[1] if model else None,
        usage=_usage(text),
        succeeded_calls=[_call(reply, path) for path in applied],
    )


def _call(reply: str, path: str) -> str:
    return f"{reply} {path.strip()}".replace("\\", "/")


def _edits(reply: str, text: str) -> Iterator[Edit]:
    """Yields the edits in any of Aider's formats: search and replace, whole files, or unified diffs."""
    path, done = "", 0
    for change in _CHANGE.finditer(text):
        # The file is named just before the change, inside or outside the fence, unless it is the last one's.
        above = [line for line in text[done : change.start()].split("\n")[-3:] if not line.startswith("```")]
        path = next((name for name in map(_file_name, reversed(above)) if name), path)
        yield from edits.replacement(_call(reply, path), path, change[1], change[2])
        done = change.end()
    if done:
        return
    for line, _, language, body in _FENCED.findall(f"\n{text}"):
        parts = _DIFF_HEADER.split(body) if language == "diff" else []
        for path, diff in zip(parts[1::2], parts[2::2], strict=True):
            yield from edits.unified_diff(_call(reply, path), path.strip(), diff)
        if not parts[1:] and (path := _file_name(line)):
            yield from edits.whole_file(_call(reply, path), path, body)


def _file_name(line: str) -> str:
    """Returns the name on a line without its Markdown, or "" if the line is prose."""
    name = line.strip().lstrip("#").rstrip(":").strip("*` ")
    return name if " " not in name or re.search(r"\.\w+$", name) else ""


def _usage(notice: str) -> TokenUsage | None:
    """Returns the counts in a notice. Aider rounds those over 1,000."""
    report = " ".join(re.findall(r"(?m)^> Tokens: (.*)", notice))
    counts = dict.fromkeys(("sent", "received", "cache write", "cache hit"), 0)
    for number, thousands, name in _COUNT.findall(report):
        counts[name] += round(float(number) * (1000 if thousands else 1))
    usage = TokenUsage(
        input=max(0, counts["sent"] - counts["cache hit"] - counts["cache write"]),
        output=counts["received"],
        cache_read=counts["cache hit"],
        cache_write=counts["cache write"],
    )
    return usage if report else None
