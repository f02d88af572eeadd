"""Fills the templates. Every value is escaped, unless it is `Markup` made from escaped text."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from lattice.api import AGENTS, Evidence, Image, Message, Step
from lattice.system import clock
from lattice.text.formatting import plural, size, speaker
from lattice.web.highlight import diff_lines
from lattice.web.markdown import markdown

# Controls, which a browser hides, the marks that reorder text, and surrogates, which UTF-8 cannot hold.
_UNSAFE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_TERMINAL_COLOUR = re.compile("\x1b\\[[0-9;]*[mK]")
_LEAD_IN = 50
_SHORT_ID = 16
"""Links are kept for years, so they get more digits than a terminal shows."""


def render(template: str, **values: object) -> str:
    return _spelled_out(_TEMPLATES.get_template(template).render(values))


def render_blocks(template: str, **values: object) -> Iterator[str]:
    stream = _TEMPLATES.get_template(template).stream(values)
    stream.enable_buffering(100)
    return map(_spelled_out, stream)


def static_text(name: str) -> str:
    return files("lattice.web").joinpath("static", name).read_text(encoding="utf-8")


def short(identifier: str) -> str:
    return identifier[:_SHORT_ID]


def day_name(time: str | None) -> str:
    """Names the local day of a time, as in "Tue 18 Aug 2026"."""
    if time is None:
        return "Undated"
    local = clock.to_local(clock.parse(time))
    return f"{local:%a} {local.day} {local:%b %Y}"


def _spelled_out(html: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0]).strip("'"), html)


def _record_link(record: str, conversation: str | None = None, marks: Iterable[str] = ()) -> str:
    """Returns a message's lasting link. Forks share records, so it also says which conversation is meant."""
    parameters = {"c": [short(conversation)] if conversation else [], "mark": list(dict.fromkeys(marks))}
    query = urlencode(parameters, doseq=True)
    return f"/r/{short(record)}" + (f"?{query}" if query else "")


def _excerpt(hit: Evidence) -> Markup:
    """Returns a hit's text with its matches marked. Few lines are shown, so it starts near the first."""
    text, first = hit.text, hit.matches[0][0] if hit.matches else 0
    position = 0 if first <= 2 * _LEAD_IN else max(first - _LEAD_IN, text.find(" ", first - _LEAD_IN, first))
    parts = ["… " if position or hit.starts_late else ""]
    for start, end in hit.matches:
        parts += [text[position:start], Markup("<mark>{}</mark>").format(text[start:end])]
        position = end
    return Markup().join([*parts, text[position:], " …" if hit.truncated else ""])


def _body(message: Message) -> str:
    """Returns a message's text, without the tool's name that a call begins with."""
    return message.text.removeprefix(f"{message.tool}\n") if message.kind == "tool_call" else message.text


def _result(step: Step, output_of: Callable[[str], str | None] | None = None) -> str:
    """Returns a tool's result with each receipt replaced by its preview, or by `output_of` it."""
    text = (step.result or step.message).text
    for receipt in reversed(step.receipts):
        if shown := output_of(receipt.observation) if output_of else receipt.preview:
            text = text[: receipt.start] + shown + text[receipt.end :]
    return text


def _compact(count: float) -> str:
    """Returns a count in a few characters, as in "9,120" or "1.5M"."""
    for least, unit, letter in ((1e9, 1e9, "B"), (1e6, 1e6, "M"), (1e4, 1e3, "k")):
        if count >= least:
            return f"{count / unit:.1f}{letter}"
    return f"{count:,}"


def _data_uri(image: Image) -> str:
    return f"data:{image.media_type};base64,{b64encode(image.data).decode()}"


_TEMPLATES = Environment(
    loader=PackageLoader("lattice.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.globals |= {"agents": AGENTS, "record_link": _record_link, "speaker": speaker}
_TEMPLATES.filters |= {
    "body": _body,
    "compact": _compact,
    "data_uri": _data_uri,
    "day": day_name,
    "diff_lines": diff_lines,
    "excerpt": _excerpt,
    "folder_name": lambda path: re.split(r"[/\\]", path.rstrip("/\\"))[-1] or path,
    "local": lambda time: clock.local(time) if time else "",
    "markdown": markdown,
    "plural": plural,
    "result": _result,
    "short": short,
    "size": size,
    "uncoloured": lambda text: _TERMINAL_COLOUR.sub("", text),
}
