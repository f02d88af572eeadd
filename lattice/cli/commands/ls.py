import click

from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.output import inline, paint, safe, short
from lattice.sessions.show import ConversationInfo
from lattice.sources.registry import AGENTS


@click.command("ls")
@click.option("-n", "--limit", type=click.IntRange(0), metavar="N", help="Only the newest N.")
@click.option("--agent", type=click.Choice(AGENTS), metavar="NAME", help="Only this agent's.")
@common_options
def command(limit: int | None, agent: str | None, as_json: bool) -> None:
    """List conversations, newest first.

    \b
    Example:
      lattice ls -n 20
    """
    conversations = [listed for listed in open_store().ls() if agent in (None, listed.agent)][:limit]
    if as_json:
        output.emit({"conversations": conversations})
    elif conversations:
        output.page(map(_row, conversations))
    else:
        output.note("No conversations. Run `lattice add --all` to import your agents' logs.")


def _row(listed: ConversationInfo) -> str:
    name, updated = paint(short(listed.id), "yellow"), paint(f"{render.when(listed.updated):16}", dim=True)
    title = inline(listed.title or ("" if listed.events else "(no messages)"))
    if listed.parent:
        title = f"↳ {title}"
    return f"{name}  {updated}  {safe(listed.agent):9}{listed.events:6,}  {title}".rstrip()
