"""The nodes under `conversations/` and `observations/`, and how two of a kind become one."""

from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct

from objects_format.codec import encode
from objects_format.layout import chunk_name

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

    The bytes of `chunks`, in order, are the source. `sides` hold files that belong with it.
    """

    chunks: list[ChunkRef]
    sides: list[ChunkRef] = []
    encoding: str = "utf-8"
    bom: bool = False
    title: str | None = None
    cwd: str | None = None

    def files(self) -> dict[str, ChunkRef]:
        """Every chunk by its name in the version's directory, in reading order."""
        body = {chunk_name(number, False): chunk for number, chunk in enumerate(self.chunks)}
        return body | {chunk_name(number, True): chunk for number, chunk in enumerate(self.sides)}

    def extent(self) -> tuple[int, int]:
        """Records and bytes."""
        chunks = self.chunks + self.sides
        return sum(c.records for c in chunks), sum(c.size for c in chunks)


class Source(Struct, frozen=True, order=True):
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
    """`rules` is the version of the redaction rules that cleaned it, or 0 for none."""

    seen: list[SourceLocation]
    rules: int = 0

    def merge(self, other: "VersionFacts") -> "VersionFacts":
        return VersionFacts(sorted({*self.seen, *other.seen}), max(self.rules, other.rules))


class Conversation(Struct, frozen=True, omit_defaults=True):
    """`parent` is the conversation that started this one as a subagent; `session` is the agent's own id."""

    agent: str
    sources: list[Source]
    versions: dict[str, VersionFacts]
    session: str | None = None
    parent: str | None = None

    def merge(self, other: "Conversation") -> "Conversation":
        """The union, before the version rule. The same in either order."""
        versions = dict(self.versions)
        for version, facts in other.versions.items():
            versions[version] = facts.merge(versions.get(version, facts))
        return Conversation(
            agent=min(self.agent, other.agent),
            sources=sorted({*self.sources, *other.sources}),
            versions=dict(sorted(versions.items())),
            session=_least(self.session, other.session),
            parent=_least(self.parent, other.parent),
        )


class Observation(Struct, frozen=True, omit_defaults=True):
    """Who saw an artifact.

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
        """Of two with one id the later stays, so that seeing a result again renews it."""
        return max(self, other, key=lambda observation: (observation.time, encode(observation)))


def surviving_versions(
    manifests: Mapping[str, Manifest], record_ids: Callable[[ChunkRef], set[str]]
) -> list[str]:
    """The version rule: a version leaves only when all its records are in another.

    Between versions with the same records the longer stays (a log may grow by a repeated line or a
    final newline), and between those of one length the lower id.
    """

    def ids(chunks: Iterable[ChunkRef]) -> set[str]:
        return set().union(*map(record_ids, chunks))

    def covers(big: str, small: str) -> bool:
        ours, theirs = (set(manifests[version].files().values()) for version in (big, small))
        missing = ids(theirs - ours) - ids(ours - theirs)  # A grown log is settled by its last chunks.
        for chunk in ours & theirs:
            if not missing:
                break
            missing -= record_ids(chunk)
        return not missing

    kept: list[str] = []
    for version in sorted(sorted(manifests), key=lambda v: manifests[v].extent(), reverse=True):
        if not any(covers(other, version) for other in kept):
            kept = [other for other in kept if not covers(version, other)]
            kept.append(version)
    return sorted(kept)


def _least(*values: str | None) -> str | None:
    return min((value for value in values if value is not None), default=None)
