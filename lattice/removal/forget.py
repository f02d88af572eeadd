"""`forget`: removes conversations or artifacts from all history, and keeps them out."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.manager import CacheManager
from lattice.cache.tables.events import Events
from lattice.errors import InvalidArgument
from lattice.history.names import NamedArtifact, NamedConversation, NamedRecord, resolve
from lattice.removal.cascade import cascade_entries
from lattice.removal.filter import RemovalFilter
from lattice.removal.quotations import quotation_entries
from lattice.removal.removal import removing
from lattice.store.contents import Contents
from lattice.store.repository import Repository
from objects_format.grow_only_sets import Removals


class Titled(Struct, frozen=True):
    """A conversation, as a report names it."""

    id: str
    title: str


class ForgetReport(Struct, frozen=True, kw_only=True):
    """What `forget` removed, or would remove.

    `conversations` includes subagents. `forks` stay, though they replay some of what was forgotten. `copies`
    counts the other records and artifacts in which a reply of lattice's quoted it. `format_raised` says that
    the store becomes one that release 1.0.0 refuses.
    """

    conversations: list[Titled]
    artifacts: list[str]
    observations: int
    forks: list[Titled]
    copies: int
    format_raised: bool
    dry_run: bool


def forget(
    repository: Repository, cache: CacheManager, names: Sequence[str], *, dry_run: bool = False
) -> ForgetReport:
    """Removes the named conversations and artifacts, with all that belongs to them.

    The caller holds the writer's lock. If any name is wrong, nothing is removed.
    """
    if not names:
        raise InvalidArgument("There is nothing to forget.", "Name conversations or artifacts.")
    named = cache.read(lambda opened: _named_entries(opened, names))
    with removing(repository) as removal:
        contents = removal.contents
        known = named.union(Removals(aliases=removal.removals.aliases))
        entries = named.union(cascade_entries(known, [contents]))
        entries = entries.union(quotation_entries(repository, [contents], entries))
        removal_filter = removal.filter_for(entries)
        artifacts, observations = _tool_results(contents, removal_filter)
        forks = cache.read(lambda opened: _forks_of(opened, entries.forgotten_conversations))
        removal.rewrite(removal_filter, entries)
        report = ForgetReport(
            conversations=_titled(contents, entries.forgotten_conversations),
            artifacts=artifacts,
            observations=observations,
            forks=_titled(contents, forks),
            copies=len(removal_filter.redactor.records) + len(removal_filter.redactor.artifacts),
            format_raised=removal.raises_format,
            dry_run=dry_run,
        )
        removal.conclude(erasing=True, dry_run=dry_run)
    return report


def _named_entries(cache: Cache, names: Sequence[str]) -> Removals:
    """Returns an entry for each name. Raises unless it names an artifact or a whole conversation."""
    conversations, artifacts = set(), set()
    for name in names:
        match resolve(cache, name):
            case NamedArtifact(artifact):
                artifacts.add(artifact)
            case NamedConversation(conversation) if "@" not in name:
                conversations.add(conversation.id)
            case NamedConversation(conversation):
                raise _only_a_part(name, "version", conversation.id)
            case NamedRecord(_, location):
                raise _only_a_part(name, "record", location.conversation)
            case _:
                raise InvalidArgument(
                    f"{name} is a snapshot, and only conversations and artifacts can be forgotten.",
                    "`lattice gc` thins snapshots.",
                )
    return Removals(
        forgotten_conversations=frozenset(conversations), forgotten_artifacts=frozenset(artifacts)
    )


def _only_a_part(name: str, part: str, conversation: str) -> InvalidArgument:
    return InvalidArgument(
        f"{name} is one {part} of a conversation, and only a whole one can be forgotten.",
        f"Run `lattice forget {conversation[:10]}`, or `lattice redact --record` to blank one record.",
    )


def _tool_results(contents: Contents, removal_filter: RemovalFilter) -> tuple[list[str], int]:
    """Returns the ids of the artifacts that go, and the number of observations that go."""
    going: list[str] = []
    staying: list[str] = []
    for observation in contents.all_observations():
        (going if removal_filter.forgets(observation) else staying).append(observation.artifact)
    return sorted(set(going) - set(staying)), len(going)


def _forks_of(cache: Cache, forgotten: Collection[str]) -> set[str]:
    """Returns the ids of the remaining conversations that replay records of the forgotten ones."""
    return {fork for name in forgotten for fork in cache.table(Events).replays_of(name)}.difference(forgotten)


def _titled(contents: Contents, names: Collection[str]) -> list[Titled]:
    found = filter(None, map(contents.conversation, sorted(names)))
    return [Titled(conversation.id, conversation.newest.title) for conversation in found]
