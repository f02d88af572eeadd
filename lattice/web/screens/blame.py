"""The project's files, and each one's lines beside the prompts that caused them."""

from itertools import groupby

from starlette.responses import Response

from lattice.web.highlight import file_lines
from lattice.web.visit import Visit

_FILES = 300
_LINES = 600


def files(visit: Visit) -> Response:
    words = visit.get("path").lower().split()
    tracked = visit.store.tracked_files(visit.folder)
    paths = [path for path in tracked if all(word in path.lower() for word in words)]
    return visit.render(
        "files.html",
        paths=visit.piece(paths, _FILES),
        count=len(paths),
        has_more=len(paths) > visit.page * _FILES,
    )


def lines(visit: Visit) -> Response:
    last = visit.page * _LINES
    # One line more than is shown tells whether the file goes on.
    blame = visit.store.blame(
        visit.request.path_params["path"],
        first=last - _LINES + 1,
        last=last + 1,
        folder=visit.folder,
        tracked_only=True,
    )
    shown = blame.lines[:_LINES]
    coloured = file_lines([line.text for line in shown], blame.path)
    numbered = zip((line.line for line in shown), coloured, strict=True)
    runs = {number: run for run in blame.runs for number in range(run.first, run.last + 1)}
    return visit.render(
        "blame.html",
        blame=blame,
        runs=[(run, list(group)) for run, group in groupby(numbered, lambda line: runs.get(line[0]))],
        has_more=len(blame.lines) > _LINES,
    )
