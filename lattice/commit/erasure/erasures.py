"""Answers whether new content is something that `forget` or `redact` erased."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain, combinations, islice
from typing import TYPE_CHECKING

from lattice.redaction import Redactor
from objects_format.grow_only_sets import CITED, SESSION, Fingerprint, Removals, session_entry
from objects_format.ids import OBSERVATION_PREFIX, content_id, conversation_id

if TYPE_CHECKING:
    from lattice.commit.erasure.copies import Copies

_HOOKED_AGENTS = ("claude", "codex", "pi")
_MOST_COMBINATIONS = 256


class Erasures:
    """The erasures of a removal list. `secrets` takes the named secrets out of a text."""

    def __init__(self, removals: Removals) -> None:
        self.removals = removals
        self.secrets = Redactor(False, removals.secrets)
        self.blanked: Collection[str] = removals.blanked

    @cached_property
    def cited(self) -> set[str]:
        """The ids whose text must not stay in a reply of lattice's."""
        removals = self.removals
        # Of a blanked observation only the arguments go.
        blanked = {name for name in removals.blanked if not name.startswith(OBSERVATION_PREFIX)}
        names = removals.forgotten_conversations | removals.forgotten_artifacts | blanked
        return {name.removeprefix(CITED) for name in names if not name.startswith(SESSION)}

    @cached_property
    def copies(self) -> "Copies":
        from lattice.commit.erasure.copies import Copies  # Most stores have erased nothing.

        return Copies(self.cited, (text.conversation for text in self.removals.blanked_texts))

    @cached_property
    def artifacts(self) -> set[str]:
        """The ids of the artifacts that were forgotten by name."""
        return {name for name in self.removals.forgotten_artifacts if not name.startswith(CITED)}

    def forgot_session(self, session: str | None) -> bool:
        """Tells whether an agent's session was forgotten.

        Release 1.0.0 lists only conversations, so the ids that the session would have given one count too.
        """
        forgotten = self.removals.forgotten_conversations
        if not session or not forgotten:
            return False
        names = [session_entry(session), *(conversation_id(agent, session) for agent in _HOOKED_AGENTS)]
        return not forgotten.isdisjoint(names)

    def is_among(self, data: bytes, ids: Collection[str]) -> bool:
        """Tells whether `data` ever had one of these ids. Each `redact` that touched it gave it a new one."""
        return bool(ids) and any(content_id(form) in ids for form in self.earlier_forms(data))

    def earlier_forms(self, data: bytes) -> Iterator[bytes]:
        """Yields `data` as it is, and then cleaned of each combination of the named secrets in it.

        The list does not say in which order they were named. The number of combinations is limited, so the
        likeliest come first: those with few of the secrets, or nearly all.
        """
        yield data
        if not self.secrets.fingerprints_in(data):
            return
        present = [
            secret for secret in self.fingerprints_by_secret if Redactor(False, secret).fingerprints_in(data)
        ]
        sizes = sorted(range(1, len(present) + 1), key=lambda size: min(size, len(present) - size))
        choices = chain.from_iterable(combinations(present, size) for size in sizes)
        for chosen in islice(choices, _MOST_COMBINATIONS):
            yield Redactor(False, chain.from_iterable(chosen)).clean(data)[0]

    @cached_property
    def fingerprints_by_secret(self) -> list[list[Fingerprint]]:
        """The fingerprints, grouped by secret. The spellings of one secret share a salt."""
        by_salt: dict[str, list[Fingerprint]] = defaultdict(list)
        for fingerprint in sorted(self.removals.secrets):
            by_salt[fingerprint.salt].append(fingerprint)
        return list(by_salt.values())

    @cached_property
    def _quotations(self) -> dict[str, list[tuple[int, int]]]:
        by_id: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for entry in self.removals.quotations:
            by_id[entry.id] += entry.ranges
        return by_id

    def quotations_in(self, *forms: bytes) -> tuple[bytes, list[tuple[int, int]]]:
        """Returns the form of a text in which the list places quotations, and their ranges.

        If there are none, that is the first of `forms`.
        """
        for form in chain.from_iterable(map(self.earlier_forms, forms)) if self._quotations else ():
            if ranges := self._quotations.get(content_id(form)):
                return form, ranges
        return forms[0], []

    def without_copies(self, output: bytes, command: str | None = None) -> bytes:
        """Returns a tool's output with a marker in place of each copy of erased text.

        If `command` printed something erased without its id, the whole output is such a copy.
        """
        if not self.cited:
            return output
        from lattice.commit.erasure.blanking import FORGOTTEN, replaced

        output, quotations = self.quotations_in(output)
        ranges = self.copies.in_text(output)
        if not ranges and command and self.copies.are_printed_by(command.encode(errors="replace")):
            return FORGOTTEN
        return replaced(output, [*ranges, *quotations], FORGOTTEN)
