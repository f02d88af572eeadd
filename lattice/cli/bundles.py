"""An evidence bundle and its trace, for a person."""

import re
import textwrap
from collections.abc import Iterator

from lattice.cli import output, render
from lattice.cli.output import inline, paint, safe, short
from lattice.search.results import Bundle, CandidateTrace, Evidence, Trace
from lattice.text.formatting import plural, speaker

_LINES_SHOWN = 6
_LINE_CHARACTERS = 420


def print_bundle(bundle: Bundle, *, hints: bool = True) -> None:
    """`hints` name the next command or flag, which is of no use once the store is gone."""
    lines = list(_trace(bundle.trace)) if bundle.trace else []
    pattern = "|".join(map(re.escape, sorted(bundle.terms, key=len, reverse=True)))
    matches = re.compile(pattern or "(?!)")
    for result in bundle.results:
        lines += _result(result, matches)
    if bundle.results:
        omitted = f", {bundle.omitted} more over the budget" if bundle.omitted else ""
        totals = f"{plural(len(bundle.results), 'result')}{omitted}, confidence {bundle.confidence:.2f}."
        more = f" For more: {paint(_next_command(bundle.results[0]), bold=True)}" if hints else ""
        lines.append(paint(totals, dim=True) + more)
    output.page(lines)
    if not bundle.results:
        output.note(_why_nothing(bundle, hints))


def _why_nothing(bundle: Bundle, hints: bool) -> str:
    if bundle.omitted:
        return "There is evidence, but none fits in --max-bytes."
    if bundle.confidence:
        hint = " --no-abstain shows the nearest." if hints else ""
        return f"No good evidence (confidence {bundle.confidence:.2f}).{hint}"
    return "Nothing in the store matches."


def _next_command(result: Evidence) -> str:
    offset = result.next_action.arguments["offset"] if result.next_action else 0
    if offset or result.kind == "artifact":
        context = " -C 2" if result.kind == "artifact" and result.conversation else ""
        return f"lattice show {short(result.id)} --offset {offset} --limit 8192{context}"
    return f"lattice show {short(result.id)} -C 2"


def _result(result: Evidence, matches: re.Pattern[str]) -> Iterator[str]:
    who = paint(
        inline(speaker(result.role, result.kind, result.tool, result.name)),
        render.ROLE_COLOURS[result.role],
        bold=True,
    )
    details = [
        render.when(result.time),
        result.agent or "",
        f"seen {result.occurrences} times" * (result.occurrences > 1),
    ]
    stale = paint(f"  superseded by {short(result.superseded_by)}", "red") if result.superseded_by else ""
    about = paint(safe("  ".join(filter(None, details))), dim=True)
    yield f"{paint(short(result.id), 'yellow')}  {who}  {about}{stale}"
    if result.conversation and result.kind == "artifact":
        yield paint(f"archived from conversation {short(result.conversation)}", "cyan")
    elif result.conversation:
        yield paint(render.place(result.source), "cyan")
    for line in _gist(result, matches):
        yield "    " + matches.sub(lambda found: paint(found[0], "red", bold=True), safe(line))
    yield ""


def _gist(result: Evidence, matches: re.Pattern[str]) -> list[str]:
    """The few lines of an excerpt that match best; the JSON has all of it."""
    lines = [line.rstrip() for line in result.text.split("\n") if line.strip()] or [""]

    def worth(first: int) -> tuple[int, bool]:
        found = {
            word.lower() for line in lines[first : first + _LINES_SHOWN] for word in matches.findall(line)
        }
        return len(found), first == 0 or bool(matches.search(lines[min(first + 1, len(lines) - 1)]))

    first = max(range(max(1, len(lines) - _LINES_SHOWN + 1)), key=worth)
    shown = [
        _around_match(line, matches)
        for line in textwrap.dedent("\n".join(lines[first : first + _LINES_SHOWN])).split("\n")
    ]
    if first or result.starts_late:
        shown[0] = "… " + shown[0].removeprefix("… ")
    if first + _LINES_SHOWN < len(lines) or result.truncated:
        shown[-1] = shown[-1].removesuffix(" …") + " …"
    return shown


def _around_match(line: str, matches: re.Pattern[str]) -> str:
    found = matches.search(line)
    start = max(0, min((found.start() if found else 0) - _LINE_CHARACTERS // 3, len(line) - _LINE_CHARACTERS))
    return (
        "… " * (start > 0)
        + line[start : start + _LINE_CHARACTERS]
        + " …" * (start + _LINE_CHARACTERS < len(line))
    )


def _trace(trace: Trace) -> Iterator[str]:
    def row(label: str, text: str) -> str:
        return f"{paint(f'{label:10}', bold=True)} {safe(text)}"

    for term in trace.terms:
        forms = (
            ("read as " if term.corrected else "") + ", ".join(term.forms)
            if term.forms
            else "not in the store"
        )
        yield row("term", f"{term.word} (rarity {term.rarity}): {forms}")
    if trace.identifiers:
        yield row("exact", ", ".join(trace.identifiers))
    if trace.dates:
        words, start, end = trace.dates
        yield row("dates", f'"{words}" is {render.when(start)} to {render.when(end)}')
    for channel in trace.channels:
        yield row(channel.name, f"{plural(channel.found, 'candidate')}, weight {channel.weight}")
        yield from _candidates(channel.best)
    for step in trace.tree:
        yield row(
            "descent",
            f"read {step.read}, {step.pruned} outside the dates, kept {', '.join(step.kept) or 'none'}",
        )
    if trace.fusion:
        yield row("widening", trace.widening or "not needed")
        yield row("fusion", trace.fusion)
        yield from _candidates(trace.fused)
    yield row("budget", f"dropped {', '.join(map(short, trace.dropped)) or 'nothing'}")
    yield from (row("decision", trace.decision), "")


def _candidates(candidates: list[CandidateTrace]) -> Iterator[str]:
    return (f"{'':10} {paint(short(c.id), 'yellow')} {c.score:7.3f}  {safe(c.text)}" for c in candidates)
