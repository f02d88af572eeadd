"""Reading the removal list."""

from collections import defaultdict
from collections.abc import Iterable

from objects_format.content import Observation
from objects_format.ledgers import Alias, ExpiredObservation


class Aliases:
    """One machine may name a thing while another cleans it, so an entry holds under all its ids."""

    def __init__(self, aliases: Iterable[Alias]) -> None:
        self._links: dict[str, list[str]] = defaultdict(list)
        for alias in aliases:
            self._links[alias.old].append(alias.new)
            self._links[alias.new].append(alias.old)

    def widen(self, ids: Iterable[str]) -> set[str]:
        """These ids, with every id that the same things had before or were given since."""
        found: set[str] = set()
        waiting = list(ids)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self._links.get(name, ())
        return found


class ListedObservations:
    """The observations that entries cover. One that was seen again after its entry is not among them."""

    def __init__(self, entries: Iterable[ExpiredObservation]) -> None:
        self._until = {entry.id: entry.time for entry in sorted(entries)}

    def __contains__(self, observation: Observation) -> bool:
        return observation.id in self._until and observation.time <= self._until[observation.id]


def entries_for(observations: Iterable[Observation]) -> frozenset[ExpiredObservation]:
    return frozenset(ExpiredObservation(observation.id, observation.time) for observation in observations)
