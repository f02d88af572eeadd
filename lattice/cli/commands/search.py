"""`lattice search`: finds evidence for a question."""

import sys
from typing import Any

import click

from lattice.api import CHANNELS, DEFAULT_BUDGET, DEFAULT_LIMIT, KINDS, ROLES, Store
from lattice.cli import output
from lattice.cli.context import common_options, exit_with, open_store
from lattice.errors import InvalidArgument


class _Search(click.Command):
    """Lets a query begin with a dash, where it cannot be a mistyped option: with a space, or as a phrase."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" not in args:
            options = {name for parameter in self.get_params(ctx) for name in parameter.opts}
            is_phrase = "--phrase" in args
            query = [
                word for word in args if _is_unknown_option(word, options) and (is_phrase or " " in word)
            ]
            if query:
                others = [word for word in args if word not in query]
                args = [*others, "--", *query]
        return super().parse_args(ctx, args)


def _is_unknown_option(word: str, options: set[str]) -> bool:
    """Tells whether a word begins with a dash, but is neither one of the options nor a number."""
    is_number = word[1:].lstrip("n").isdigit()  # `-5`, or `-n5`.
    return word.startswith("-") and word.partition("=")[0] not in options and not is_number


@click.command("search", cls=_Search)
@click.argument("words", metavar="QUERY", nargs=-1)
@click.option(
    "-n", "--limit", default=DEFAULT_LIMIT, show_default=True, metavar="N", help="The most results."
)
@click.option(
    "--budget",
    default=DEFAULT_BUDGET,
    show_default=True,
    metavar="TOKENS",
    help="For all excerpts together; 0 for no limit.",
)
@click.option("--max-bytes", type=int, metavar="N", help="The size of the whole JSON reply.")
@click.option("--phrase", is_flag=True, help="Find literal text within one line, in any letter case.")
@click.option("--role", type=click.Choice(ROLES), help="Who said it; `user` is what a person typed.")
@click.option("--kind", type=click.Choice(KINDS))
@click.option("--agent", metavar="NAME", help="Only this agent's conversations.")
@click.option("--tool", metavar="NAME", help="Only this tool's calls and results.")
@click.option("--conversation", metavar="ID", help="Only this conversation.")
@click.option(
    "--project", metavar="DIR", help="Only what happened in this folder, below it or in its worktrees."
)
@click.option("--branch", metavar="NAME", help="Only conversations that worked on this git branch.")
@click.option("--host", metavar="NAME", help="Only conversations imported on the machine NAME.")
@click.option("--file", metavar="PATH", help="Only conversations that edited a path ending so.")
@click.option("--since", metavar="TIME", help='From this time or date on; "2 days ago" works too.')
@click.option("--until", metavar="TIME", help="Up to and including this time or date.")
@click.option("--at", metavar="SNAPSHOT", help="Search what the store held then.")
@click.option(
    "--channel",
    "channels",
    type=click.Choice(CHANNELS),
    multiple=True,
    default=CHANNELS,
    help="Use only these channels.",
)
@click.option("--no-abstain", is_flag=True, help="Give the best matches however weak they are.")
@click.option("--debug", is_flag=True, help="Explain the ranking.")
@click.option("--batch", is_flag=True, help="Answer each line of standard input with a line of JSON.")
@common_options
def command(words: tuple[str, ...], no_abstain: bool, batch: bool, as_json: bool, **options: Any) -> None:
    """Find evidence for a question, with citations.

    Any text is a valid query; put -- before one that looks like an option, and give - to read one from
    standard input. With no good evidence it shows the nearest matches, and the exit status is 1. `query`
    is another name for this command.

    \b
    Example:
      lattice search "why did we change the retry policy"
    """
    if batch == bool(words):
        raise InvalidArgument("Give either a query or --batch.", 'For example: lattice search "retry policy"')
    store = open_store()
    if batch:
        _answer_each_line(store, abstain=not no_abstain, **options)
        return
    is_piped = words == ("-",) and not options["phrase"]
    query = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if is_piped else " ".join(words)
    bundle = store.search(query, abstain=not no_abstain, **options)
    for warning in bundle.warnings:
        output.warn(warning)
    if as_json:
        output.emit(bundle)
    else:
        from lattice.cli.bundles import print_bundle

        print_bundle(bundle)
    exit_with(0 if bundle.results else 1)


def _answer_each_line(store: Store, **options: Any) -> None:
    """Answers each line of standard input with a line of JSON."""
    store.search("", **options)  # A bad option is refused at once, before any line is read.
    for line in sys.stdin.buffer:
        query = line.removesuffix(b"\n").removesuffix(b"\r").decode("utf-8-sig", "replace")
        output.emit(store.search(query, **options))
