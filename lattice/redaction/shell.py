"""Splitting a command line into arguments, and the ways in which an argument can hold a secret."""

from collections.abc import Callable, Iterator
from itertools import pairwise, product

from msgspec import Struct

from lattice.redaction.literals import literal_at
from lattice.redaction.patterns import BLANK, NEWLINE, QUOTE, Pattern
from lattice.redaction.values import Value

# A backslash that continues the line: as it is, and in JSON once, twice and three times.
_CONTINUATION = r"\\\r?\n|\\{3}n|\\{6}n|\\{12}n"
_GAP = Pattern(rf"(?:{BLANK}|{_CONTINUATION})+")
_GAP_IN_LIST = Pattern(rf",(?:{BLANK}|{NEWLINE})*")
_QUOTE = Pattern(QUOTE)
_AWAITS_VALUE = Pattern(r"-\w|.*[=:%]")
_ENDS_COMMAND = Pattern(r"\d?(?:>|\\+u003[eE]).*|#|<|\|.*")
_MOST_ARGUMENTS = 40

NOT_SECRET = Pattern(
    r"(?i)(?:.*[_.-])?(?:user|username|login|email|host|hostname|port|engine|db|dbname|database|region"
    r"|namespace|name|env|ttl|crt|type|version|level)|dbInstanceIdentifier"
)
"""Names of what people keep beside their secrets."""


class Argument(Struct, frozen=True):
    text: bytes
    """Without quotes. Of `-p'word'` or `name="word"`, only what stands before the quote."""
    value: Value
    quoted_rest: Value | None = None

    @property
    def is_option(self) -> bool:
        return self.text.startswith(b"-")

    def after(self, length: int) -> Iterator[Value]:
        """Yield what follows the first `length` bytes, if anything does."""
        if length < len(self.text):
            yield self.value._replace(start=self.value.start + length)
        elif self.quoted_rest:
            yield self.quoted_rest


def arguments_at(data: bytes, position: int, most: int = _MOST_ARGUMENTS) -> list[Argument]:
    """Read the arguments after a program's name, from a shell line or a list such as `["-p", "word"]`."""
    arguments: list[Argument] = []
    in_list = bool(_QUOTE.match(data, position))
    gap = _GAP_IN_LIST if in_list else _GAP
    position = _QUOTE.skip(data, position)
    while len(arguments) < most and (space := gap.match(data, position)):
        value = literal_at(data, space.end())
        if not value or (in_list and not value.quoted):
            break
        text = data[value.start : value.end]
        if not value.quoted and _ENDS_COMMAND.covers(text):
            break
        rest = None
        if not value.quoted and _AWAITS_VALUE.covers(text) and _QUOTE.match(data, value.end):
            rest = literal_at(data, value.end)
        arguments.append(Argument(text, value, rest))
        last = rest or value
        position = _QUOTE.skip(data, last.end) if last.quoted else last.end
    return arguments


Reader = Callable[[list[Argument]], Iterator[Value]]
"""Picks the secrets out of a command's arguments."""


def option(names: str, *, until: str = "") -> Reader:
    """The value of an option, as in `-p word`, `-pword` or `--name=word`, up to any word in `until`."""

    def read(arguments: list[Argument]) -> Iterator[Value]:
        for argument, length in _option_values(arguments, names, until):
            yield from argument.after(length)

    return read


def attached(*names: str) -> Reader:
    """The value of an option that takes none after a space: `-pword`."""

    def read(arguments: list[Argument]) -> Iterator[Value]:
        for argument, name in product(arguments, names):
            if argument.text.startswith(name.encode()):
                yield from argument.after(len(name))

    return read


def second_half(names: str, separator: str) -> Reader:
    """What follows `separator` in the value of an option: `-U user%word`."""

    def read(arguments: list[Argument]) -> Iterator[Value]:
        for argument, length in _option_values(arguments, names):
            yield from _after_separator(argument, length, separator.encode())

    return read


def assigned(arguments: list[Argument]) -> Iterator[Value]:
    """The value of each `name=word` that is no option."""
    for argument in arguments:
        if not argument.is_option:
            yield from _after_separator(argument, 0, b"=")


def last_operand(*counts: int) -> Reader:
    """The last argument that is no option, if the number of those is one of `counts`."""

    def read(arguments: list[Argument]) -> Iterator[Value]:
        operands = [argument for argument in arguments if not argument.is_option]
        if len(operands) in counts and not operands[-1].quoted_rest and b"=" not in operands[-1].text[:-2]:
            yield operands[-1].value

    return read


def _option_values(arguments: list[Argument], names: str, until: str = "") -> Iterator[tuple[Argument, int]]:
    """Yield each argument that holds the value of one of the options, and where in it the value starts."""
    for argument, following in pairwise([*arguments, None]):
        if argument is None or argument.text in until.encode().split():
            return
        for name in names.encode().split():
            if argument.text.startswith(name + b"="):
                yield argument, len(name) + 1
            elif argument.text == name and not argument.quoted_rest:
                if following:
                    yield following, 0
            elif len(name) == 2 and argument.text.startswith(name):
                yield argument, 2


def _after_separator(argument: Argument, start: int, separator: bytes) -> Iterator[Value]:
    name, found, _ = argument.text[start:].partition(separator)
    if found and not (separator == b"=" and NOT_SECRET.covers(name)):
        yield from argument.after(start + len(name) + 1)
