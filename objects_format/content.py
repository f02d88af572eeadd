"""The nodes under `conversations/` and `observations/`, and how two copies of a node are merged."""

from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct

from objects_format.codec import encode
from objects_format.layout import FIRST_AGENTS, chunk_name

RULES_VERSION = 3
"""The version of the redaction rules, which each stored version records."""


class ChunkRef(Struct, frozen=True, omit_defaults=True):
    """One chunk of a version. `lines` counts LFs; `spans` is the id of its spans blob, if it has one."""

    id: str
    size: int
    records: int
    lines: int = 0
    spans: str | None = None


class Manifest(Struct, frozen=True, omit_defaults=True):
    """One version of a conversation. The version's id is the hash of this node.

    The bytes of `chunks`, in order, are the source. `sides` hold its sidecar files.
    """

    chunks: list[ChunkRef]
    sides: list[ChunkRef] = []
    encoding: str = "utf-8"
    bom: bool = False
    title: str | None = None
    cwd: str | None = None

    def files(self) -> dict[str, ChunkRef]:
        """Returns every chunk by its name in the version's directory, in reading order."""
        body = {chunk_name(number, side=False): chunk for number, chunk in enumerate(self.chunks)}
        return body | {chunk_name(number, side=True): chunk for number, chunk in enumerate(self.sides)}

    def extent(self) -> tuple[int, int]:
        """Returns the number of records and the number of bytes."""
        chunks = self.chunks + self.sides
        return sum(chunk.records for chunk in chunks), sum(chunk.size for chunk in chunks)


class Source(Struct, frozen=True, order=True):
    """A file that a conversation was read from, and the machine that the file is on."""

    host: str
    path: str


class SourceLocation(Struct, frozen=True, order=True, omit_defaults=True):
    """A place where exactly this version was read.

    In a file of many conversations, `pointer` and `line` say where this one was. `generation`
    rises when a rewrite of the file displaces a version that stays, and so tells the newest
    version without a clock.
    """

    host: str
    path: str
    pointer: str = ""
    line: int = 0
    generation: int = 0


class VersionFacts(Struct, frozen=True, omit_defaults=True):
    """Where a version was read (`seen`), and which redaction rules cleaned it (`rules`, or 0 for none)."""

    seen: list[SourceLocation]
    rules: int = 0

    def merge(self, other: "VersionFacts") -> "VersionFacts":
        """Returns the locations of both, with the newer rules."""
        return VersionFacts(sorted({*self.seen, *other.seen}), max(self.rules, other.rules))


class Conversation(Struct, frozen=True, omit_defaults=True):
    """A conversation's `conversation.json`: its agent, its source files and its versions by id.

    `parent` is the conversation that started it as a subagent. `session` is the agent's own id for it.

    Release 1.0.0 filed some later agents' logs under its own agents, and so under other ids. `former` is
    the id that it gives this log. A conversation that it stored keeps that id, and has as `successor` the id
    that the log would get today.
    """

    agent: str
    sources: list[Source]
    versions: dict[str, VersionFacts]
    session: str | None = None
    parent: str | None = None
    former: str | None = None
    successor: str | None = None

    def merge(self, other: "Conversation") -> "Conversation":
        """Returns the union of two copies, the same in either order.

        `surviving_versions` then thins it out.
        """
        versions = dict(self.versions)
        for version, facts in other.versions.items():
            versions[version] = facts.merge(versions.get(version, facts))
        return Conversation(
            agent=min(self.agent, other.agent, key=lambda agent: (agent in FIRST_AGENTS, agent)),
            sources=sorted({*self.sources, *other.sources}),
            versions=dict(sorted(versions.items())),
            session=_least(self.session, other.session),
            parent=_least(self.parent, other.parent),
            former=_least(self.former, other.former),
            successor=_least(self.successor, other.successor),
        )


class Observation(Struct, frozen=True, omit_defaults=True):
    """One tool call's result: the artifact that holds the output, and who got it when.

    `time` is in epoch milliseconds, as every stored time is. `cwd` is the folder where the tool ran, which
    tells its project before its log is added.
    """

    id: str
    artifact: str
    size: int
    time: int
    host: str
    agent: str | None = None
    session: str | None = None
    call: str | None = None
    tool: str | None = None
    arguments: str | None = None
    error: bool = False
    redactions: int = 0
    cwd: str | None = None

    def merge(self, other: "Observation") -> "Observation":
        """Returns the later of two observations with the same id, so that archiving a result again renews
        it.
        """
        return max(self, other, key=lambda observation: (observation.time, encode(observation)))


def surviving_versions(
    manifests: Mapping[str, Manifest],
    record_ids: Callable[[ChunkRef], set[str]],
    *,
    prefer_described: bool = False,
) -> list[str]:
    """Returns the ids of the versions to keep. A version is dropped only if another has all its records.

    Between versions with the same records the longer stays (a log may grow by a repeated line or a final
    newline), and between those of one length the lower id. With `prefer_described`, having a title and a
    folder counts before the id.
    """

    def ids(chunks: Iterable[ChunkRef]) -> set[str]:
        return set().union(*map(record_ids, chunks))

    def covers(big: str, small: str) -> bool:
        ours = set(manifests[big].files().values())
        theirs = set(manifests[small].files().values())
        # The chunks that differ come first: for a log that only grew, the shared ones are never read.
        missing = ids(theirs - ours) - ids(ours - theirs)
        for chunk in ours & theirs:
            if not missing:
                break
            missing -= record_ids(chunk)
        return not missing

    kept: list[str] = []
    by_id = sorted(manifests)
    if prefer_described:
        by_id.sort(key=lambda version: (not manifests[version].title, not manifests[version].cwd))
    longest_first = sorted(by_id, key=lambda version: manifests[version].extent(), reverse=True)
    for version in longest_first:
        if not any(covers(other, version) for other in kept):
            kept = [other for other in kept if not covers(version, other)]
            kept.append(version)
    return sorted(kept)


def _least(*values: str | None) -> str | None:
    return min((value for value in values if value is not None), default=None)
