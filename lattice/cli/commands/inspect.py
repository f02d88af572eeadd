"""`lattice inspect`: shows counts, a timeline and the summary tree, or the import log."""

from collections.abc import Iterator

import click

from lattice.api import AuditEntry, Inspection, SummaryNode
from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.output import paint, safe
from lattice.text.formatting import plural

_BAR_WIDTH = 40


@click.command("inspect")
@click.option("--audit", is_flag=True, help="Show recent imports, with their errors and warnings.")
@common_options
def command(audit: bool, as_json: bool) -> None:
    """Show counts by agent, a timeline and the summary tree.

    \b
    Example:
      lattice inspect --audit
    """
    store = open_store()
    if as_json:
        output.emit({"imports": store.audit()} if audit else store.inspect())
    elif audit:
        output.page(line for entry in store.audit() for line in _import_lines(entry))
    else:
        output.page(_overview(store.inspect()))


def _overview(inspection: Inspection) -> Iterator[str]:
    """Yields the counts by agent, a bar chart of events by month, and the summary tree."""
    yield paint(f"{'Agent':12}{'conversations':>14}{'events':>12}", bold=True)
    for row in inspection.agents:
        yield f"{safe(row.agent):12}{row.conversations:14,}{row.events:12,}"
    yield ""
    yield paint("Events by month", bold=True)
    busiest = max((month.events for month in inspection.timeline), default=1)
    for month in inspection.timeline:
        bar = paint("█" * round(_BAR_WIDTH * month.events / busiest), "blue")
        yield f"{month.month or 'undated':8}{month.events:10,} {bar}".rstrip()
    yield ""
    yield paint("Summary tree", bold=True)
    for root in inspection.summary:
        yield from _tree_lines(root, "")


def _tree_lines(node: SummaryNode, indent: str) -> Iterator[str]:
    """Yields a line for a node of the summary tree, then its children, indented."""
    days = dict.fromkeys(render.local_date(time) for time in (node.start, node.end) if time)
    period = " to ".join(days) or "undated"
    episodes = paint(plural(node.episodes, "episode"), dim=True)
    yield f"{indent}{period}  {episodes}  {safe(' '.join(node.terms))}"
    for child in node.children:
        yield from _tree_lines(child, indent + "  ")


def _import_lines(entry: AuditEntry) -> Iterator[str]:
    """Yields a line for one import, then its errors and warnings."""
    made = render.identifier(entry.snapshot) if entry.snapshot else "no snapshot"
    counts = f"{plural(entry.files, 'log')}, {plural(entry.events_added, 'event')} added"
    faults = f"{entry.skipped:,} skipped, {plural(entry.error_count, 'error')}"
    yield f"{render.local_time(entry.time)}  {made}  {counts}, {faults}"
    for problem in entry.errors:
        yield f"    {paint('error', 'red')}: {render.import_problem(problem)}"
    for problem in entry.warnings:
        yield f"    {paint('warning', 'yellow')}: {render.import_problem(problem)}"
