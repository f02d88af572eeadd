from collections.abc import Iterator

import click

from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.output import paint, safe, short
from lattice.health.inspection import Inspection, SummaryNode
from lattice.ingest.report import AuditEntry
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
        output.page(line for entry in store.audit() for line in _import(entry))
    else:
        output.page(_overview(store.inspect()))


def _overview(inspection: Inspection) -> Iterator[str]:
    yield paint(f"{'Agent':12}{'conversations':>14}{'events':>12}", bold=True)
    yield from (f"{safe(a.agent):12}{a.conversations:14,}{a.events:12,}" for a in inspection.agents)
    yield from ("", paint("Events by month", bold=True))
    most = max((month.events for month in inspection.timeline), default=1)
    for month in inspection.timeline:
        bar = paint("█" * round(_BAR_WIDTH * month.events / most), "blue")
        yield f"{month.month or 'undated':8}{month.events:10,} {bar}".rstrip()
    yield from ("", paint("Summary tree", bold=True))
    for root in inspection.summary:
        yield from _branch(root, "")


def _branch(node: SummaryNode, indent: str) -> Iterator[str]:
    days = dict.fromkeys(render.day(time) for time in (node.start, node.end) if time)
    period = " to ".join(days) or "undated"
    episodes = paint(plural(node.episodes, "episode"), dim=True)
    yield f"{indent}{period}  {episodes}  {safe(' '.join(node.terms))}"
    for child in node.children:
        yield from _branch(child, indent + "  ")


def _import(entry: AuditEntry) -> Iterator[str]:
    made = paint(short(entry.snapshot), "yellow") if entry.snapshot else "no snapshot"
    counts = f"{plural(entry.files, 'log')}, {plural(entry.events_added, 'event')} added"
    faults = f"{entry.skipped:,} skipped, {plural(entry.error_count, 'error')}"
    yield f"{render.when(entry.time)}  {made}  {counts}, {faults}"
    for label, problems in (
        (paint("error", "red"), entry.errors),
        (paint("warning", "yellow"), entry.warnings),
    ):
        yield from (f"    {label}: {render.import_problem(problem)}" for problem in problems)
