"""Parses the stretches into which `history` cuts a run of Aider."""

import re

from lattice.sources.adapter import Adapter, details_in
from lattice.sources.events.content import echoes, shell_run, text_events, thinking_events
from lattice.sources.model import Event, Parsed
from lattice.sources.values import decode_text, parse_time
from objects_format.framing import Record

THINKING = re.compile(r"(?s)<(thinking-content-[0-9a-f]+)>(.*?)(?:</\1>|\Z)")


def parse(record: Record) -> Parsed:
    """Returns the events of one prompt, reply or notice. All have the time at which the run began."""
    if not record.hint:
        return Parsed(error="the record is not part of an Aider history")
    speaker, _, rest = record.hint.partition(" ")
    time = parse_time(rest.partition(" ")[0])
    text = text_of(record)
    if speaker == "assistant":
        return Parsed(_reply_events(text, time))
    text = re.sub(r"(?m)^(?:####|>)(?: |$)|  $", "", text).strip()
    if speaker == "user":
        return Parsed(_prompt_events(text, time))
    return Parsed(text_events("system", text, time))


def text_of(record: Record) -> str:
    return decode_text(record.data).replace("\r\n", "\n")


def _prompt_events(text: str, time: int | None) -> list[Event]:
    """Returns what the person typed. After a command such as `/ask TEXT`, Aider logs the text again."""
    if in_mode := re.match(r"/(?:ask|code|architect|context)\s+", text):
        return echoes(text_events("user", text[in_mode.end() :], time))
    if text.startswith("!"):
        return shell_run(text, None, time)
    return [] if text == "<blank>" else text_events("user", text, time)


def _reply_events(text: str, time: int | None) -> list[Event]:
    thoughts = [event for _, idea in THINKING.findall(text) for event in thinking_events(idea.strip(), time)]
    return thoughts + text_events("assistant", THINKING.sub("", text).strip(), time)


ADAPTER = Adapter(parse, details=details_in("lattice.sources.agents.aider.details"))
