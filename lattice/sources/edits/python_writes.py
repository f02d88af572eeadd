"""Finds what a short Python script writes to files, as far as its literals spell it out. Nothing is run.

Agents often edit with a script that reads a file, calls `replace` on the text and writes it back.
"""

import ast
import warnings
from collections.abc import Sequence

from msgspec import Struct

Replacements = list[tuple[str, str]]

_MOST_STEPS = 5000
_MOST_PARTS = 1_000_000


class _OpenFile(Struct):
    path: str


_Value = str | Replacements | _OpenFile | tuple["_Value", ...]
"""A known string or path; a text that is unknown but for what was replaced in it; a file; or several."""


def python_writes(script: str) -> list[tuple[str, str | Replacements]]:
    """Returns each path that the script writes, with the whole text or else the replacements in it."""
    if "write" not in script:
        return []
    reader = _Reader()
    try:
        with warnings.catch_warnings(action="ignore"):
            reader.follow(ast.parse(script).body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return reader.writes


class _Reader:
    """Follows a script's statements, keeping track of what each name holds."""

    def __init__(self) -> None:
        self.writes: list[tuple[str, str | Replacements]] = []
        self._names: dict[str, _Value] = {}
        self._functions: dict[str, ast.FunctionDef] = {}
        self._steps = 0

    def follow(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._steps += 1
            if self._steps > _MOST_STEPS:
                raise ValueError("The script runs too long to follow.")
            self._statement(statement)

    def _statement(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets=[target], value=value):
                self._bind(target, self._value(value))
            case ast.AugAssign(target=target, op=ast.Add(), value=value):
                self._bind(target, _joined(self._value(target), self._value(value)))
            case ast.Expr(value=value) | ast.Return(value=ast.expr() as value):
                self._value(value)
            case ast.FunctionDef():
                self._functions[statement.name] = statement
            case ast.With(items=items, body=body):
                for item in items:
                    self._bind(item.optional_vars, self._value(item.context_expr))
                self.follow(body)
            case ast.For(target=target, iter=values, body=body):
                listed = self._value(values)
                for each in listed if isinstance(listed, tuple) else [[]]:
                    self._bind(target, each)
                    self.follow(body)
            case ast.If(body=body, orelse=otherwise) | ast.Try(body=body, orelse=otherwise):
                self.follow([*body, *otherwise])

    def _bind(self, target: ast.expr | None, value: _Value) -> None:
        if isinstance(target, ast.Name):
            self._names[target.id] = value
        elif isinstance(target, ast.Tuple):
            values = value if isinstance(value, tuple) else [[]] * len(target.elts)
            for part, each in zip(target.elts, values, strict=False):
                self._bind(part, each)

    def _value(self, expression: ast.expr) -> _Value:
        match expression:
            case ast.Constant(value=str(text)):
                return text.encode(errors="replace").decode()
            case ast.Name(id=name):
                return self._names.get(name, [])
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return tuple(map(self._value, items))
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return _joined(self._value(left), self._value(right))
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                folder, child = self._value(left), self._value(right)
                return f"{folder}/{child}" if isinstance(folder, str) and isinstance(child, str) else []
            case ast.Subscript(value=whole, slice=ast.Slice()):
                sliced = self._value(whole)
                return sliced if isinstance(sliced, list) else []
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._call(name, [], [self._value(argument) for argument in arguments])
            case ast.Call(func=ast.Attribute(value=owner, attr=name), args=arguments):
                return self._call(name, self._value(owner), [self._value(each) for each in arguments])
        return []

    def _call(self, name: str, owner: _Value, arguments: list[_Value]) -> _Value:
        match name, owner, arguments:
            case "Path", _, [str(path)]:
                return path
            case ("open", str(path), _) | ("open", _, [str(path), *_]):
                return _OpenFile(path)
            case "replace", list(earlier), [str(old), str(new), *_]:
                return [*earlier, (old, new)]
            case "sub", list(), [_, _, list(earlier), *_]:
                return earlier  # What a regular expression changes is unknown.
            case ("write", _OpenFile(path), [text]) | ("write_text", str(path), [text, *_]):
                if text and isinstance(text, str | list):
                    self.writes.append((path, text))
        if function := self._functions.get(name):
            self._names |= zip((each.arg for each in function.args.args), arguments, strict=False)
            self.follow(function.body)
        return []


def _joined(first: _Value, second: _Value) -> _Value:
    """Returns the value of `first + second`. Known text added to unknown text counts as an insertion."""
    if not (isinstance(first, str | list) and isinstance(second, str | list)):
        return []
    if len(first) + len(second) > _MOST_PARTS:
        raise ValueError("The script builds too much text to follow.")
    if isinstance(first, str) and isinstance(second, str):
        return first + second
    parts = ([("", part)] if isinstance(part, str) else part for part in (first, second))
    return list(dict.fromkeys(pair for part in parts for pair in part))
