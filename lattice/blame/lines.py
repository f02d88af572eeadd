"""`blame`: the conversation that wrote each line of a file as it is now."""

import os
from itertools import groupby
from pathlib import Path

from msgspec import Struct

from lattice.blame.attribution import Attribution
from lattice.blame.checkout import Checkout, printable
from lattice.blame.edits import Edit
from lattice.blame.results import Blame, BlamedLine, BlamedRun
from lattice.blame.tracing import Tracer
from lattice.blame.turns import Turns
from lattice.cache.build import Cache
from lattice.errors import InvalidArgument, NameNotFound
from lattice.system import clock
from lattice.text.formatting import plural

_SHALLOW = "This clone is shallow, so its oldest lines are less certain. `git fetch --unshallow` mends that."


class TracedFile(Struct, frozen=True):
    """Some lines of a file, and the edits that wrote them, each by its number from 0."""

    path: str
    texts: dict[int, str]
    writers: dict[int, Edit]
    warnings: list[str]


def blame(
    cache: Cache, folder: Path, file: str, first: int, last: int | None, *, tracked_only: bool
) -> Blame:
    """Returns the lines of `file` from `first` to `last`, with their conversations."""
    traced = trace_file(cache, folder, file, first, last, tracked_only=tracked_only)
    turns = Turns(cache)
    lines, runs = [], []
    for edit, group in groupby(traced.texts, traced.writers.get):
        numbers = list(group)
        if edit is None:
            lines += [BlamedLine(number + 1, traced.texts[number]) for number in numbers]
        else:
            run = _run(turns, edit, numbers)
            runs.append(run)
            lines += [
                BlamedLine(n + 1, traced.texts[n], run.conversation, run.record, run.prompt) for n in numbers
            ]
    return Blame(path=traced.path, lines=lines, runs=runs, warnings=traced.warnings)


def _run(turns: Turns, edit: Edit, numbers: list[int]) -> BlamedRun:
    conversation = turns.conversation(edit.stored.conversation)
    prompt = turns.quote(turns.prompt(edit.stored))
    return BlamedRun(
        first=numbers[0] + 1,
        last=numbers[-1] + 1,
        conversation=conversation.id,
        agent=conversation.agent,
        title=conversation.title,
        time=clock.iso_or_none(edit.stored.time),
        record=edit.stored.record,
        prompt=prompt.text if prompt else None,
        prompt_record=prompt.record if prompt else None,
    )


def trace_file(
    cache: Cache, folder: Path, file: str, first: int, last: int | None, *, tracked_only: bool = False
) -> TracedFile:
    """Reads `file`, as seen from `folder`, and finds the edits behind its lines from `first` to `last`."""
    if "\0" in file:
        raise InvalidArgument("A path cannot hold a NUL character.")
    checkout, path = _tracked(folder, file) if tracked_only else _locate(folder, file)
    with checkout:
        content = checkout.file(None, path)
        if content is None:
            raise NameNotFound(f"There is no file {file}.")
        texts = _text_lines(file, content, first, last)
        tracer = Tracer(Attribution(cache, checkout))
        writers = tracer.on_disk(path, content, texts)
    return TracedFile(printable(path), texts, writers, [_SHALLOW] if tracer.is_cut_off else [])


def _locate(folder: Path, file: str) -> tuple[Checkout, str]:
    """Returns the checkout that a file is in, which may be a submodule, and the file's path there."""
    on_disk = Path(os.path.realpath(folder / file))
    if not on_disk.is_file():
        raise NameNotFound(f"{file} is a folder." if on_disk.is_dir() else f"There is no file {file}.")
    checkout = Checkout(on_disk.parent)
    return checkout, on_disk.relative_to(checkout.root).as_posix()


def _tracked(folder: Path, path: str) -> tuple[Checkout, str]:
    """Does the same for a path that git must list. Nothing on disk is touched until it is found there."""
    checkout = Checkout(folder)
    on_disk = checkout.root / path
    if path not in checkout.tracked_files() or Path(os.path.realpath(on_disk)) != on_disk:
        raise NameNotFound(f"Git tracks no file {path} in {checkout.root}.")
    return checkout, path


def _text_lines(file: str, content: bytes, first: int, last: int | None) -> dict[int, str]:
    if b"\0" in content[:8000]:  # Git's own test.
        raise InvalidArgument(f"{file} is binary, or text in UTF-16, so git sees no lines in it.")
    lines = content.decode("utf-8-sig", "replace").removesuffix("\n").split("\n") if content else []
    if first < 1 or (last is not None and last < first):
        raise InvalidArgument("Lines count from 1, and a range cannot end before it begins.")
    if first > max(len(lines), 1):
        raise InvalidArgument(f"{file} has only {plural(len(lines), 'line')}.")
    return {number: line.removesuffix("\r") for number, line in enumerate(lines[first - 1 : last], first - 1)}


def tracked_files(folder: Path) -> list[str]:
    """Returns the files that git tracks in the checkout around `folder`, by their paths inside it."""
    with Checkout(folder) as checkout:
        return list(map(printable, checkout.tracked_files()))
