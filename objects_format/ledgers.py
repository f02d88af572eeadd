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

ERASURE_KINDS = ("secrets", "forgotten_conversations", "forgotten_artifacts", "blanked", "blanked_texts")
"""The kinds of removal entry that new content is checked against."""

FIRST_FORMAT_RULES = 2
"""The newest redaction rules that release 1.0.0 has."""

# These two ride in kinds that release 1.0.0 knows. It carries them unread, so the store stays format 1.
SESSION = "session:"
CITED = "cited:"


def session_entry(session: str) -> str:
    """For `forgotten_conversations`: nothing more of this agent's session is archived."""
    return SESSION + compound_id("session", session)


def cited_entry(name: str) -> str:
    """For `forgotten_artifacts`: the text that lattice printed beside this id goes, wherever it stands."""
    return CITED + name.removeprefix(OBSERVATION_PREFIX)[:10]


class Fingerprint(Struct, frozen=True, order=True):
    """One spelling of a secret: `anchor` (hex) stands `offset` bytes into `length` bytes that hash,
    behind `salt` (hex), to `digest`."""

    length: int
    offset: int
    anchor: str
    salt: str
    digest: str


class Alias(Struct, frozen=True, order=True):
    """The id that a record or artifact had before it was cleaned."""

    old: str
    new: str


class Rescan(Struct, frozen=True, order=True):
    """The record, artifact or label whose bytes hash to `id` is to be cleaned by version `rules`."""

    id: str
    rules: int


class ExpiredObservation(Struct, frozen=True, order=True):
    """Covers the observation as it was at `time` or earlier; seen again later, it is new content."""

    id: str
    time: int


class ExpiredVersion(Struct, frozen=True, order=True):
    conversation: str
    version: str


class BlankedText(Struct, frozen=True, order=True):
    """Within `conversation`, a string that hashes to `id` repeats a blanked record, or is its title."""

    conversation: str
    id: str


class Tag(Struct, frozen=True, order=True):
    """`serial` tells a tag made again from the deleted one of the same name and snapshot."""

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
        kinds = [kind for kind in self.__struct_fields__ if getattr(self, kind)]
        return {kind: b"".join(sorted(map(encode, getattr(self, kind)))) for kind in kinds}

    @classmethod
    def from_blobs(cls, blobs: Mapping[str, bytes]) -> Self:
        types = {field.name: get_args(field.type)[0] for field in fields(cls)}
        entries: dict[str, Any] = {}
        for kind, blob in blobs.items():
            if kind not in types:
                raise FormatTooNew(f"the list holds entries of an unknown kind, {kind!r}")
            entries[kind] = frozenset(decode(line, types[kind]) for line in blob.split(b"\n") if line)
        return cls(**entries)


class Removals(GrowOnlySet, frozen=True):
    """Erasures win. Expiries (`expired_*`) yield to tags, leases, receipts and a machine's settings."""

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

    @property
    def format(self) -> int:
        """The lowest format whose readers can apply every entry."""
        has_newer_rules = any(entry.rules > FIRST_FORMAT_RULES for entry in self.rescans)
        has_newer_kinds = self.blanked or self.blanked_texts or self.erased_copies
        return 2 if has_newer_rules or has_newer_kinds else FIRST_FORMAT


class Tags(GrowOnlySet, frozen=True):
    created: frozenset[Tag] = frozenset()
    deleted: frozenset[Tag] = frozenset()

    def live(self) -> dict[str, Tag]:
        """Tags by the name they go by. Of several with one name, all but the lowest get a suffix."""
        named: dict[str, Tag] = {}
        for tag in sorted(self.created - self.deleted):
            taken = tag.name in named and named[tag.name].snapshot != tag.snapshot
            named[f"{tag.name}-{tag.snapshot[:7]}" if taken else tag.name] = tag
        return named
