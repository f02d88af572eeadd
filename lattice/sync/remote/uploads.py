"""Sends a large push in steps, so that no host's limit is met and an interruption costs one step.

Each step puts some blobs under a ref of their own, which only keeps them on the host: no pull reads it. The
state ref moves last and at once, so other machines see all of a push or none of it.
"""

from collections.abc import Iterable, Iterator, Mapping

from lattice.errors import Declined, InvalidArgument, RemoteAhead, RemoteUnreachable
from lattice.git.refs import REMOVALS, TAGS, ObjectId, RefMove
from lattice.sync.new_objects import NewObjects
from lattice.sync.transport.interface import STATE_REF, Entries, PackEntry, Transport

STEP_BYTES = 16 * 1024 * 1024
UPLOAD_REFS = "refs/lattice/uploads/"


def in_steps(entries: Iterable[PackEntry]) -> Iterator[tuple[dict[ObjectId, bytes], bool]]:
    """Groups entries into steps, and says of each whether it is the last. There is at least one."""
    step: dict[ObjectId, bytes] = {}
    size = 0
    for name, entry in entries:
        if step and size + len(entry) > STEP_BYTES:
            yield step, False
            step.clear()  # The caller still refers to it, and would keep two steps in memory.
            size = 0
        step[name] = entry
        size += len(entry)
    yield step, True


def is_store(transport: Transport, refs: Mapping[str, ObjectId]) -> bool:
    """Returns whether the remote is a lattice store itself, and not a repository that one was pushed to."""
    return transport.is_store or REMOVALS in refs or TAGS in refs


def has_foreign_refs(refs: Mapping[str, ObjectId]) -> bool:
    return any(ref != STATE_REF and not ref.startswith(UPLOAD_REFS) for ref in refs)


class Upload:
    """One push to a remote that had `refs` when it began. `sender` tells this store's steps from others'."""

    def __init__(self, transport: Transport, refs: Mapping[str, ObjectId], sender: str) -> None:
        if is_store(transport, refs):
            raise InvalidArgument(
                "The remote is another lattice store, which only its own commands may write to.",
                "Pull from this store over there, or share a bare repository (`git init --bare`).",
            )
        self.sent = 0
        self._transport = transport
        self._old_state = refs.get(STATE_REF)
        self._prefix = f"{UPLOAD_REFS}{sender}-"
        self._uploads = {ref for ref in refs if ref.startswith(UPLOAD_REFS)}
        self._shared = NewObjects()

    @property
    def labels(self) -> list[str]:
        """The labels of the steps that this store has completed, in this push or an interrupted one."""
        return [ref.removeprefix(self._prefix) for ref in self._uploads if ref.startswith(self._prefix)]

    def add_blobs(self, names: Iterable[ObjectId], entries: Entries, label: str = "") -> None:
        """Sends blobs as one step, unless an earlier attempt did. By default their ids make the label."""
        carrier = NewObjects()
        commit = carrier.commit(carrier.tree({name.decode(): name for name in names}), "Part of a push\n")
        self._step(label or commit.decode(), commit, {**entries, **carrier}, {})
        self._shared.update(carrier)

    def keep(self, commit: ObjectId, outline: Entries, state_objects: Entries) -> None:
        """Gives a ref to a commit that the remote has, since git leaves out only what a ref names."""
        self._step(commit.decode(), commit, {}, {**outline, **state_objects})
        self._shared.update(outline)

    def finish(self, state: ObjectId, entries: Entries, shared: Entries) -> None:
        """Sends the last objects and moves the state ref."""
        try:
            self._send(STATE_REF, RefMove(self._old_state, state), entries, {**self._shared, **shared})
        except RemoteUnreachable:
            raise
        except Declined:
            # Hosts word a lost race in many ways, so look at the ref.
            current = self._transport.refs().get(STATE_REF)
            if current == self._old_state:
                raise
            if current != state:  # Otherwise only the answer was lost.
                raise RemoteAhead(
                    "Another machine pushed at the same moment.", "Run `lattice pull`, then push again."
                ) from None

    def clear(self, *, everyones: bool) -> None:
        """Deletes the refs of this store's steps.

        After a removal those of every store must go, since they may hold what was removed.
        """
        if refs := sorted(ref for ref in self._uploads if everyones or ref.startswith(self._prefix)):
            self._transport.delete(refs)

    def _step(self, label: str, commit: ObjectId, entries: Entries, shared: Entries) -> None:
        ref = self._prefix + label
        if ref not in self._uploads:
            self._send(ref, RefMove(None, commit), entries, shared)
            self._uploads.add(ref)

    def _send(self, ref: str, move: RefMove, entries: Entries, shared: Entries) -> None:
        self._transport.push(ref, move, entries, shared)
        self.sent += sum(map(len, entries.values()))
