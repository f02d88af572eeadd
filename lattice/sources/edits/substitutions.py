"""Reads the plain text that `sed -i` or `perl -pi` replaces, and in which files."""

import re
from collections.abc import Sequence

_SUBSTITUTION = re.compile(
    r"(?:^|[;\n])\s*[\d,$]*s([/|#,@!~:])((?:\\.|(?!\1)[^\\\n])+)\1((?:\\.|(?!\1)[^\\\n])*)\1"
)
_IN_PLACE = re.compile(r"--in-place|-[0-9Eplnrsz]*i")
_EXTENDED = re.compile(r"--regexp-extended|-\w*[Er]")
_ANCHORS = re.compile(r"^\^|\\[b<>]|(?<!\\)\$$")
_ESCAPES = {"n": "\n", "t": "\t"}


def substitutions(program: str, arguments: Sequence[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Returns the pairs of old and new text, and the files. Patterns that are not plain text are left out."""
    options = [argument for argument in arguments if argument.startswith("-")]
    if not any(map(_IN_PLACE.match, options)):
        return [], []
    operands = [argument for argument in arguments if argument and argument not in options]
    scripts = [operand for operand in operands if _SUBSTITUTION.search(operand)]
    is_extended = program == "perl" or any(map(_EXTENDED.match, options))
    pairs = [
        (_unescaped(_ANCHORS.sub("", old)), _unescaped(new))
        for script in scripts
        for delimiter, old, new in _SUBSTITUTION.findall(script)
        if _is_plain(_ANCHORS.sub("", old).replace(f"\\{delimiter}", ""), is_extended=is_extended)
        if not re.search(r"(?<!\\)[$@]" if program == "perl" else r"(?<!\\)&|\\\d", new)
    ]
    # Only a file can follow the last script. Any other operand is a script that substitutes nothing.
    files = operands[operands.index(scripts[-1]) + 1 :] if scripts else []
    return pairs, files


def _is_plain(pattern: str, *, is_extended: bool) -> bool:
    """Whether a pattern matches only its own text. A dot counts as literal, as it nearly always is."""
    escaped = set(re.findall(r"\\(.)", pattern))
    bare = set(re.sub(r"\\.", "", pattern))
    operators = set("(){}+?|")
    has_class = any(character.isalnum() and character not in _ESCAPES for character in escaped)
    return not (has_class or bare & set("[*") or operators & (bare if is_extended else escaped))


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
