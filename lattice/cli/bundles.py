"""Prints a search's results, and the trace of `--debug`, for a person."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from lattice.api import Bundle, CandidateTrace, Evidence, Trace
from lattice.cli import output, render
from lattice.cli.output import inline, paint, safe, short
from lattice.text.formatting import plural, speaker

_LINES_SHOWN = 6
_LINE_CHARACTERS = 420
_MATCH_NOTHING = "(?!)"


def print_bundle(bundle: Bundle, *, hints: bool = True) -> None:
    """Prints the results with their matches highlighted, or says on stderr why there are none.

    `hints` suggest the next command or flag. `demo` turns them off, since its store is gone by then.
    """
    lines = list(_trace_lines(bundle.trace)) if bundle.trace else []
    terms = _terms_pattern(bundle.terms)
    for result in bundle.results:
        lines += _result_lines(result, terms)
    if bundle.results:
        lines.append(_footer(bundle, hints))
    output.page(lines)
    if not bundle.results:
        output.note(_why_nothing(bundle, hints))


def _terms_pattern(terms: Iterable[str]) -> re.Pattern[str]:
    """Returns a pattern that matches any of the terms, preferring the longest."""
    alternatives = [re.escape(term) for term in sorted(terms, key=len, reverse=True)]
    return re.compile("|".join(alternatives) or _MATCH_NOTHING)


def _footer(bundle: Bundle, hints: bool) -> str:
    omitted = f", {bundle.omitted} more over the budget" if bundle.omitted else ""
    totals = f"{plural(len(bundle.results), 'result')}{omitted}, confidence {bundle.confidence:.2f}."
    more = f" For more: {paint(_show_command(bundle.results[0]), bold=True)}" if hints else ""
    return paint(totals, dim=True) + more


def _why_nothing(bundle: Bundle, hints: bool) -> str:
    if bundle.omitted:
        return "There is evidence, but none fits in --max-bytes."
    if bundle.confidence:
        hint = " --no-abstain shows the nearest." if hints else ""
        return f"No good evidence (confidence {bundle.confidence:.2f}).{hint}"
    return "Nothing in the store matches."


def _show_command(result: Evidence) -> str:
    """Returns the `lattice show` command that prints more around a result."""
    offset = result.next_action.arguments["offset"] if result.next_action else 0
    if offset or result.kind == "artifact":
        context = " -C 2" if result.kind == "artifact" and result.conversation else ""
        return f"lattice show {short(result.id)} --offset {offset} --limit 8192{context}"
    return f"lattice show {short(result.id)} -C 2"


def _result_lines(result: Evidence, terms: re.Pattern[str]) -> Iterator[str]:
    """Yields a result's heading, its source, the best lines of its excerpt and a blank line."""
    yield _heading(result)
    if result.conversation and result.kind == "artifact":
        yield paint(f"archived from conversation {short(result.conversation)}", "cyan")
    elif result.conversation:
        yield paint(render.citation(result.source), "cyan")
    for line in _best_lines(result, terms):
        yield "    " + terms.sub(lambda found: paint(found[0], "red", bold=True), safe(line))
    yield ""


def _heading(result: Evidence) -> str:
    name = speaker(result.role, result.kind, result.tool, result.name)
    who = paint(inline(name), render.ROLE_COLOURS[result.role], bold=True)
    details = render.local_time(result.time)
    if result.agent:
        details += f"  {result.agent}"
    if result.occurrences > 1:
        details += f"  seen {result.occurrences} times"
    heading = f"{render.identifier(result.id)}  {who}  {paint(safe(details), dim=True)}"
    if result.superseded_by:
        heading += paint(f"  superseded by {short(result.superseded_by)}", "red")
    return heading


def _best_lines(result: Evidence, terms: re.Pattern[str]) -> list[str]:
    """Returns the few lines of an excerpt that match best, with "…" where text is left out."""
    lines = [line.rstrip() for line in result.text.split("\n") if line.strip()] or [""]
    start = _best_start(lines, terms)
    end = start + _LINES_SHOWN
    dedented = textwrap.dedent("\n".join(lines[start:end]))
    shown = [_cut_around_match(line, terms) for line in dedented.split("\n")]
    if start > 0 or result.starts_late:
        shown[0] = "… " + shown[0].removeprefix("… ")
    if end < len(lines) or result.truncated:
        shown[-1] = shown[-1].removesuffix(" …") + " …"
    return shown


def _best_start(lines: list[str], terms: re.Pattern[str]) -> int:
    """Returns where the run of `_LINES_SHOWN` lines with the most distinct terms begins.

    Among equals it prefers a run that begins the excerpt, or that has one line of context before a match.
    """

    def score(start: int) -> tuple[int, bool]:
        text = lines[start : start + _LINES_SHOWN]
        distinct_terms = {term.lower() for line in text for term in terms.findall(line)}
        begins_well = start == 0 or terms.search(text[1]) is not None
        return len(distinct_terms), begins_well

    last_start = max(0, len(lines) - _LINES_SHOWN)
    return max(range(last_start + 1), key=score)


def _cut_around_match(line: str, terms: re.Pattern[str]) -> str:
    """Cuts a long line to `_LINE_CHARACTERS`, with its first match a third of the way in."""
    found = terms.search(line)
    wanted_start = found.start() - _LINE_CHARACTERS // 3 if found else 0
    last_start = len(line) - _LINE_CHARACTERS
    start = max(0, min(wanted_start, last_start))
    end = start + _LINE_CHARACTERS
    before = "… " if start > 0 else ""
    after = " …" if end < len(line) else ""
    return before + line[start:end] + after


def _trace_lines(trace: Trace) -> Iterator[str]:
    """Yields a labelled row for each step of the search, from the query's terms to the decision."""
    for term in trace.terms:
        forms = ", ".join(term.forms) or "not in the store"
        if term.forms and term.corrected:
            forms = f"read as {forms}"
        yield _row("term", f"{term.word} (rarity {term.rarity}): {forms}")
    if trace.identifiers:
        yield _row("exact", ", ".join(trace.identifiers))
    if trace.dates:
        words, start, end = trace.dates
        yield _row("dates", f'"{words}" is {render.local_time(start)} to {render.local_time(end)}')
    for channel in trace.channels:
        yield _row(channel.name, f"{plural(channel.found, 'candidate')}, weight {channel.weight}")
        yield from map(_candidate_row, channel.best)
    for step in trace.tree:
        kept = ", ".join(step.kept) or "none"
        yield _row("descent", f"read {step.read}, {step.pruned} outside the dates, kept {kept}")
    if trace.fusion:
        yield _row("widening", trace.widening or "not needed")
        yield _row("fusion", trace.fusion)
        yield from map(_candidate_row, trace.fused)
    dropped = ", ".join(map(short, trace.dropped)) or "nothing"
    yield _row("budget", f"dropped {dropped}")
    yield _row("decision", trace.decision)
    yield ""


def _row(label: str, text: str) -> str:
    return render.labelled(label, safe(text))


def _candidate_row(candidate: CandidateTrace) -> str:
    return f"{'':10} {render.identifier(candidate.id)} {candidate.score:7.3f}  {safe(candidate.text)}"
