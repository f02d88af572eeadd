"""What a search returns. As JSON, a field that has its default is left out."""

from msgspec import Struct

from lattice.citations import Citation, NextAction


class Place(Struct, frozen=True):
    """One of the records in which a repeated message occurs."""

    conversation: str
    path: str | None
    line: int | None
    pointer: str | None


class Evidence(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`text` is an unaltered excerpt; `starts_late` and `truncated` say that more comes before and after.

    `matches` are the ranges of characters in `text` that matched, in order and apart. Results with the same
    `conversation` and `turn` followed the same prompt. `title` is the conversation's.
    """

    id: str
    conversation: str | None
    agent: str | None
    role: str
    kind: str
    time: str | None
    text: str
    score: float
    superseded_by: str | None
    source: Citation
    occurrences: int
    title: str | None = None
    turn: int | None = None
    matches: list[tuple[int, int]] = []
    abandoned: bool = False
    tool: str | None = None
    name: str | None = None
    starts_late: bool = False
    truncated: bool = False
    places: list[Place] = []
    observations: list[str] = []
    next_action: NextAction | None = None


class TermTrace(Struct, frozen=True):
    word: str
    forms: list[str]
    rarity: float
    corrected: bool
    related: list[str]
    """The stems of its synonyms, and of words that are spelled like it."""


class CandidateTrace(Struct, frozen=True):
    id: str
    score: float
    text: str


class ChannelTrace(Struct, frozen=True):
    name: str
    weight: float
    found: int
    best: list[CandidateTrace]


class TreeStep(Struct, frozen=True):
    """One level of the descent: how many nodes were read, pruned by time, and kept."""

    read: int
    pruned: int
    kept: list[str]


class Trace(Struct, kw_only=True):
    """How a search came to its answer."""

    terms: list[TermTrace] = []
    identifiers: list[str] = []
    dates: list[str] = []
    channels: list[ChannelTrace] = []
    tree: list[TreeStep] = []
    episodes: list[str] = []
    widening: str | None = None
    fusion: str | None = None
    fused: list[CandidateTrace] = []
    dropped: list[str] = []
    decision: str = ""


class Bundle(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The answer. `terms` are the words that matched, as the excerpts spell them.

    If it abstained, `results` is empty and `nearest` has the closest matches, which are probably no answer.
    """

    query: str
    abstained: bool
    confidence: float
    tokens: int
    untrusted: bool
    results: list[Evidence]
    nearest: list[Evidence] = []
    terms: list[str] = []
    omitted: int = 0
    warnings: list[str] = []
    trace: Trace | None = None

    def by_turn(self) -> list[list[Evidence]]:
        """Returns the results, or else the nearest, grouped by turn. The best group and result come first."""
        turns: dict[object, list[Evidence]] = {}
        for result in self.results or self.nearest:
            turns.setdefault((result.conversation or result.id, result.turn), []).append(result)
        return list(turns.values())
