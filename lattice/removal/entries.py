"""Makes entries of the removal list, and looks things up in them."""

from collections import defaultdict
from collections.abc import Iterable

from lattice.store.contents import Contents
from objects_format.content import Observation
from objects_format.grow_only_sets import Alias, ExpiredObservation, ExpiredVersion, Removals


class Aliases:
    """Links the ids that a record, artifact or version had before and after each redaction.

    One machine may remove a thing while another redacts it, so an entry must hold under all of its ids.
    """

    def __init__(self, aliases: Iterable[Alias]) -> None:
        self._links: dict[str, list[str]] = defaultdict(list)
        for alias in aliases:
            self._links[alias.old].append(alias.new)
            self._links[alias.new].append(alias.old)

    def with_aliases(self, ids: Iterable[str]) -> set[str]:
        """Returns these ids, with every id that the same things had before or were given since."""
        found: set[str] = set()
        waiting = list(ids)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self._links.get(name, ())
        return found


class ListedObservations:
    """The set of observations that some entries cover.

    An observation that was made again after the time in its entry is new content, and is not in the set.
    """

    def __init__(self, entries: Iterable[ExpiredObservation]) -> None:
        self._until = {entry.id: entry.time for entry in sorted(entries)}

    def __contains__(self, observation: Observation) -> bool:
        return observation.id in self._until and observation.time <= self._until[observation.id]


def entries_for(observations: Iterable[Observation]) -> frozenset[ExpiredObservation]:
    """Returns entries that cover these observations as they are now."""
    return frozenset(ExpiredObservation(observation.id, observation.time) for observation in observations)


def expiring_versions(trees: Iterable[Contents], conversations: set[str]) -> Removals:
    """Returns an expiry for every version of these conversations in any of `trees`."""
    if not conversations:
        return Removals()
    found: set[ExpiredVersion] = set()
    previous = None
    for tree in trees:
        previous = previous or Contents(tree.objects, None)
        for name, _, folder in tree.conversations.changes_since(previous.conversations):
            if name in conversations:
                versions = [entry[:-1] for entry in tree.objects.tree(folder) if entry.endswith("/")]
                found.update(ExpiredVersion(name, version) for version in versions)
        previous = tree
    return Removals(expired_versions=frozenset(found))
