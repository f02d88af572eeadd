"""The two grow-only sets that live beside history: removals and tags.

Each is a tree with one blob for each kind of entry, holding one entry a line, sorted. Two copies
merge by union.
"""

from collections.abc import Mapping
from typing import Any, Self, get_args

from msgspec import Struct
from msgspec.structs import fields

from objects_format.codec import decode, encode
from objects_format.errors import FormatTooNew
from objects_format.ids import OBSERVATION_PREFIX, compound_id
from objects_format.layout import FIRST_FORMAT

ERASURE_KINDS = (
    "secrets",
    "forgotten_conversations",
    "forgotten_artifacts",
    "blanked",
    "blanked_texts",
    "quotations",
)
"""The kinds of removal entry that new content is checked against."""

FIRST_FORMAT_RULES = 2
"""The newest redaction rules that release 1.0.0 has."""

# Entries with these prefixes go in sets that release 1.0.0 knows. It keeps them without acting on them,
# so the store stays in format 1.
SESSION = "session:"
CITED = "cited:"
FORMER = "former:"


def session_entry(session: str) -> str:
    """Returns the entry for `forgotten_conversations` that stops this session's results being archived."""
    return SESSION + compound_id("session", session)


def former_entry(conversation: str) -> str:
    """Returns the entry for `forgotten_conversations` that removes a log under its id in release 1.0.0.

    The plain id would also keep out other logs, since 1.0.0 gives one id to some that are unrelated.
    """
    return FORMER + conversation


def cited_entry(name: str) -> str:
    """Returns the entry for `forgotten_artifacts` that erases whatever lattice has printed beside this id."""
    return CITED + name.removeprefix(OBSERVATION_PREFIX)[:10]


class Fingerprint(Struct, frozen=True, order=True):
    """Recognises one spelling of a secret without storing it.

    The spelling is `length` bytes long and has the bytes `anchor` (hex) at `offset`. Hashed after `salt`
    (hex), it gives `digest`.
    """

    length: int
    offset: int
    anchor: str
    salt: str
    digest: str


class Alias(Struct, frozen=True, order=True):
    """Links the id that a record or artifact had before it was redacted to the id that it has now."""

    old: str
    new: str


class Rescan(Struct, frozen=True, order=True):
    """The record, artifact or label whose bytes hash to `id` is to be cleaned by version `rules`."""

    id: str
    rules: int


class ExpiredObservation(Struct, frozen=True, order=True):
    """Removes an observation as it was at `time` or earlier. Archived again later, it is new content."""

    id: str
    time: int


class ExpiredVersion(Struct, frozen=True, order=True):
    """A version of a conversation that retention has removed."""

    conversation: str
    version: str


class BlankedText(Struct, frozen=True, order=True):
    """Within `conversation`, a string that hashes to `id` repeats a blanked record, or is its title."""

    conversation: str
    id: str


class Quotations(Struct, frozen=True, order=True):
    """The record or artifact whose bytes hash to `id` quotes erased text in these ranges of bytes."""

    id: str
    ranges: tuple[tuple[int, int], ...]


class Tag(Struct, frozen=True, order=True):
    """A name for a snapshot.

    `serial` tells a tag made again from a deleted tag with the same name and snapshot.
    """

    name: str
    snapshot: str
    serial: int = 0


class GrowOnlySet(Struct, frozen=True):
    """Sets of entries, one for each field. A field's name is its blob's name."""

    def union(self, other: Self) -> Self:
        return type(self)(
            **{kind: getattr(self, kind) | getattr(other, kind) for kind in self.__struct_fields__}
        )

    def difference(self, other: Self) -> Self:
        return type(self)(
            **{kind: getattr(self, kind) - getattr(other, kind) for kind in self.__struct_fields__}
        )

    def __bool__(self) -> bool:
        return any(getattr(self, kind) for kind in self.__struct_fields__)

    def to_blobs(self) -> dict[str, bytes]:
        """Returns the bytes of each kind of entry, by blob name. Empty kinds are left out."""
        kinds = [kind for kind in self.__struct_fields__ if getattr(self, kind)]
        return {kind: b"".join(sorted(map(encode, getattr(self, kind)))) for kind in kinds}

    @classmethod
    def from_blobs(cls, blobs: Mapping[str, bytes]) -> Self:
        """Reads what `to_blobs` wrote. Raises `FormatTooNew` for a kind that this code does not know."""
        types = {field.name: get_args(field.type)[0] for field in fields(cls)}
        entries: dict[str, Any] = {}
        for kind, blob in blobs.items():
            if kind not in types:
                raise FormatTooNew(f"the list holds entries of an unknown kind, {kind!r}")
            entries[kind] = frozenset(decode(line, types[kind]) for line in blob.split(b"\n") if line)
        return cls(**entries)


class Removals(GrowOnlySet, frozen=True):
    """The removal list: everything that `gc`, `forget` and `redact` have removed.

    An erasure always applies. An expiry (`expired_*`) yields to tags, leases, receipts and a machine's own
    settings.
    """

    secrets: frozenset[Fingerprint] = frozenset()
    forgotten_conversations: frozenset[str] = frozenset()
    forgotten_artifacts: frozenset[str] = frozenset()
    aliases: frozenset[Alias] = frozenset()
    expired_snapshots: frozenset[str] = frozenset()
    expired_observations: frozenset[ExpiredObservation] = frozenset()
    expired_versions: frozenset[ExpiredVersion] = frozenset()
    forgotten_observations: frozenset[ExpiredObservation] = frozenset()
    rescans: frozenset[Rescan] = frozenset()
    blanked: frozenset[str] = frozenset()
    blanked_texts: frozenset[BlankedText] = frozenset()
    erased_copies: frozenset[str] = frozenset()
    quotations: frozenset[Quotations] = frozenset()

    @property
    def format(self) -> int:
        """The lowest format whose readers can apply every entry."""
        has_newer_rules = any(entry.rules > FIRST_FORMAT_RULES for entry in self.rescans)
        has_newer_kinds = self.blanked or self.blanked_texts or self.erased_copies or self.quotations
        return 2 if has_newer_rules or has_newer_kinds else FIRST_FORMAT


class Tags(GrowOnlySet, frozen=True):
    """Every tag that was ever created, and those of them that were deleted."""

    created: frozenset[Tag] = frozenset()
    deleted: frozenset[Tag] = frozenset()

    def live(self) -> dict[str, Tag]:
        """Returns the tags that are not deleted, by name.

        Machines may give one name to different snapshots. All but the lowest snapshot id then get a suffix.
        """
        named: dict[str, Tag] = {}
        for tag in sorted(self.created - self.deleted):
            taken = tag.name in named and named[tag.name].snapshot != tag.snapshot
            named[f"{tag.name}-{tag.snapshot[:7]}" if taken else tag.name] = tag
        return named
