"""Colours code, a line at a time, with a class for each of the few kinds of token that get a colour."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape
from pathlib import PureWindowsPath

from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

_MOST_CHARACTERS = 60_000
_LONGEST_LINE = 1000
"""Lexers are slow, and some take quadratic time on a long line. Code beyond either limit stays plain."""
_CLASSES = (
    (Token.Comment, "comment"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.String, "string"),
    (Token.Number, "number"),
    (Token.Name.Builtin, "number"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Tag, "name"),
    (Token.Generic.Heading, "name"),
    (Token.Generic.Subheading, "name"),
    (Token.Generic.Inserted, "inserted"),
    (Token.Generic.Deleted, "deleted"),
)
_LINE_CLASSES = {"+": "added", "-": "removed", "@": "gap"}


def code_block(code: str, language: str) -> Markup:
    """Returns a Markdown code block's text in colour."""
    return Markup("\n").join(_coloured(code.removesuffix("\n").split("\n"), _lexer_named(language.lower())))


def file_lines(lines: Sequence[str], path: str) -> list[Markup]:
    """Returns some lines of the file at `path` in colour."""
    name = PureWindowsPath(path)  # It splits at either kind of slash.
    return _coloured(lines, _lexer_for_file(f"file{name.suffix}" if name.suffix else name.name))


def diff_lines(diff: Sequence[str], path: str) -> list[tuple[str, Markup]]:
    """Returns each line of an edit as its class and its code, without the sign."""
    code = file_lines(["" if line.startswith("@") else line[1:] for line in diff], path)
    return [(_LINE_CLASSES.get(line[:1], "kept"), text) for line, text in zip(diff, code, strict=True)]


def _coloured(lines: Sequence[str], lexer: Lexer | None) -> list[Markup]:
    code = "".join(f"{line}\n" for line in lines)
    if lexer and len(code) <= _MOST_CHARACTERS and all(len(line) <= _LONGEST_LINE for line in lines):
        tokens = [(_class_of(kind), text) for _, kind, text in lexer.get_tokens_unprocessed(code)]
        # Some lexers drop or rewrite what they do not understand.
        if code.count("\n") == len(lines) and "".join(text for _, text in tokens) == code:
            html = "".join(_spans(name, text) for name, text in tokens)
            return [Markup(line) for line in html.split("\n")[:-1]]
    return [Markup.escape(line) for line in lines]


def _spans(name: str | None, text: str) -> str:
    """Wraps a token in one span for each of its lines, so that the lines can be parted."""
    if name is None:
        return escape(text)
    return "\n".join(part and f'<span class="t-{name}">{part}</span>' for part in escape(text).split("\n"))


@lru_cache(256)
def _class_of(kind: tuple[str, ...]) -> str | None:
    return next((name for parent, name in _CLASSES if kind[: len(parent)] == parent), None)


@lru_cache(256)  # Pygments looks through every installed package for a name that it does not know.
def _lexer_named(language: str) -> Lexer | None:
    try:
        return find_lexer_class_by_name(language)()
    except ClassNotFound:
        return None


@lru_cache(256)
def _lexer_for_file(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found() if found else None
