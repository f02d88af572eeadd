"""`lattice ls`: lists conversations."""

import click

from lattice.api import AGENTS, ConversationInfo
from lattice.cli import output, render
from lattice.cli.context import common_options, open_store
from lattice.cli.output import inline, paint, safe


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
    conversations = open_store().ls(agent=agent, limit=limit)
    if as_json:
        output.emit({"conversations": conversations})
    elif conversations:
        output.page(map(_row, conversations))
    else:
        output.note("No conversations. Run `lattice add --all` to import your agents' logs.")


def _row(conversation: ConversationInfo) -> str:
    """Formats a conversation's id, last update, agent, number of events and title. "↳" marks a subagent."""
    updated = paint(render.local_time(conversation.updated).ljust(16), dim=True)
    title = inline(conversation.title)
    if not title and not conversation.events:
        title = "(no messages)"
    if conversation.parent:
        title = f"↳ {title}"
    agent = safe(conversation.agent)
    row = f"{render.identifier(conversation.id)}  {updated}  {agent:9}{conversation.events:6,}  {title}"
    return row.rstrip()
