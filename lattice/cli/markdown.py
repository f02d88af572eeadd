"""Renders stored text for a terminal: an agent's Markdown, or plain text that only needs wrapping."""

import os
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from rich.color import ColorSystem
from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.segment import Segment
from rich.text import Text
from rich.theme import Theme

from lattice.cli.output import safe

# With HTML on, whatever looks like a tag would vanish. Link definitions would too.
_PARSER = MarkdownIt("js-default").disable("reference")
_THEME = Theme({"markdown.code": "cyan", "markdown.h1": "bold", "markdown.h2": "bold", "markdown.h3": "bold"})


def markdown_lines(text: str, width: int) -> Iterator[str]:
    """Yields the lines of rendered Markdown. A link shows its address, and hides none behind its text."""
    markdown = Markdown("", code_theme="ansi_dark", hyperlinks=False)
    markdown.parsed = _PARSER.parse(safe(text))
    return _lines(markdown, width)


def wrapped_lines(text: str, width: int) -> Iterator[str]:
    return _lines(Text(safe(text)), width)


@cache
def _console(width: int) -> Console:
    return Console(width=width, theme=_THEME)


def _lines(renderable: RenderableType, width: int) -> Iterator[str]:
    for line in _console(width).render_lines(renderable, pad=False):
        yield "".join(map(_styled, line)).rstrip()


def _styled(segment: Segment) -> str:
    text = safe(segment.text)  # Again, since Markdown can spell any character as `&#NUMBER;`.
    if segment.style is None or text.isspace() or os.environ.get("NO_COLOR"):
        return text
    return segment.style.render(text, color_system=ColorSystem.STANDARD)
