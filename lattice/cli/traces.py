"""Prints the trace of `search --debug`."""

from collections.abc import Iterator

from lattice.api import CandidateTrace, Trace
from lattice.cli import render
from lattice.cli.output import safe, short
from lattice.text.formatting import plural


def trace_lines(trace: Trace) -> Iterator[str]:
    """Yields a labelled row for each step of the search, from the query's terms to the decision."""
    for term in trace.terms:
        forms = ", ".join(term.forms) or "not in the store"
        if term.forms and term.corrected:
            forms = f"read as {forms}"
        if term.related:
            forms += f"; related: {', '.join(term.related)}"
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
