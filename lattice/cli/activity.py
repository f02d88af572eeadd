"""Formats what a conversation did, for `show --stat`."""

from collections.abc import Iterator, Sequence

from msgspec.structs import astuple

from lattice.api import Activity, Usage
from lattice.cli import render
from lattice.cli.layout import abbreviated, cut, cut_start
from lattice.cli.output import inline, paint, short
from lattice.text.formatting import plural, relative_path


def activity_lines(activity: Activity, width: int | None) -> Iterator[str]:
    """Yields the facts about a conversation, then its files, commits and subagents."""
    info = activity.conversation
    facts = {
        "Title": info.title,
        "Agent": ", ".join([info.agent, *activity.models]),
        "Session": info.session,
        "Folder": info.cwd,
        "Branch": info.branch,
        "When": info.started and f"{render.local_time(info.started)} to {render.local_time(info.updated)}",
        "Prompts": f"{info.prompts:,}",
        "Tokens": _tokens(activity.usage),
    }
    yield paint(f"conversation {activity.id}", "yellow")
    yield from (f"{label + ':':9}{inline(value)}" for label, value in facts.items() if value)
    paths = [
        cut_start(inline(relative_path(file.path, info.cwd)), width and width - 11) for file in activity.files
    ]
    files = [
        f"{plural(file.edits, 'edit'):>9}  {path}" for file, path in zip(activity.files, paths, strict=True)
    ]
    yield from _section(plural(len(files), "file") + " edited", files)
    commits = [f"  {paint(commit, 'yellow')}" for commit in activity.commits]
    yield from _section(plural(len(commits), "commit"), commits)
    subagents = [
        f"  {render.identifier(name)}  {cut(inline(title), width and width - len(short(name)) - 4)}"
        for name, title in zip(activity.subagents, activity.subagent_titles, strict=True)
    ]
    if tokens := _tokens(activity.subagent_usage):
        subagents.append(paint(f"  Their tokens: {tokens}", dim=True))
    yield from _section(plural(len(activity.subagents), "subagent"), subagents)


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["", paint(title, bold=True), *lines] if lines else []


def _tokens(usage: Usage) -> str:
    named = zip(astuple(usage), ("input", "output", "cache write", "cache read"), strict=True)
    return ", ".join(f"{abbreviated(count)} {name}" for count, name in named if count)
