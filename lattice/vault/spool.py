"""Redacts output and writes it to disk while it arrives, so that it needs no memory and outlives a kill."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from blake3 import blake3
from msgspec.structs import replace

from lattice.commit.erasure.outputs import Forgotten, admit
from lattice.commit.erasure.streams import EarlierIds
from lattice.redaction import Redactor, StreamRedactor
from lattice.store.pending import file_id
from lattice.store.repository import Repository
from lattice.store.unfinished import UnfinishedOutput
from lattice.system.blocks import file_blocks
from lattice.system.files import move, sync_file
from lattice.vault import archive
from lattice.vault.calls import ToolCall
from objects_format.content import Observation

_SAVE_SECONDS = 0.1


class OutputSpool:
    """One output's files in `pending/unfinished/`, from its first block until it is published.

    Each change is made under the journal's lock with the removal list as it is then, so a `redact` or
    `forget` either is seen here or finds the files.
    """

    def __init__(self, repository: Repository, origin: ToolCall) -> None:
        self._repository = repository
        self._origin = origin
        self._rules = StreamRedactor()
        self._settled = b""  # The rules are done with these bytes, but they are not written yet.
        self._named_secrets = 0
        self._by_rules = blake3()  # The output's id if the user had named no secret.
        self._earlier = EarlierIds(repository.erasures())
        self._earlier_ids: set[str] = set()
        self._is_saved = True
        self._saved_at = time.monotonic() - _SAVE_SECONDS
        self._files: UnfinishedOutput | None = None
        self._claim = ExitStack()

    def add(self, block: bytes) -> None:
        """Takes the next block, or an empty one if the output is quiet.

        If this raises, `replay` still gives everything.
        """
        if block:
            self._is_saved = False
            if settled := self._rules.feed(block):
                self._settle(settled)
                self._write(with_tail=False)
            self._earlier.feed(block)
        if time.monotonic() - self._saved_at >= _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        """Writes every finished line.

        An unfinished line may hold half a secret, which the rules would not recognise.
        """
        if not self._is_saved:
            self._write(with_tail=True)
            self._is_saved, self._saved_at = True, time.monotonic()

    def finish(self) -> Path:
        """Writes the rest, and returns the file of the whole redacted output."""
        self._settle(self._rules.finish())
        self._earlier_ids = self._earlier.finish()
        with self._repository.pending.locked(archive.LOCK_SECONDS):
            output = self._append(is_last=True).output
        with output.open("r+b") as file:
            sync_file(file)  # It can take long, so not under the lock.
        return output

    def observe(self, output: Path, *, error: bool) -> Observation:
        """Returns the observation of the finished output."""
        return archive.observe(
            self._call(error=error),
            file_id(output),
            size=output.stat().st_size,
            redactions=self._rules.count + self._named_secrets,
        )

    def publish(self, output: Path, observation: Observation) -> bool:
        """Moves the output into the journal.

        Returns False if `redact` has changed it since it was observed.
        """
        pending, artifact = self._repository.pending, observation.artifact
        with pending.locked(archive.LOCK_SECONDS):
            erasures = self._repository.erasures()
            known_as = {artifact, self._by_rules.hexdigest(), *self._earlier_ids}
            if known_as & (erasures.forgotten_artifacts | erasures.blanked):
                raise Forgotten("It is an artifact that `lattice forget` or `lattice redact` removed.")
            if file_id(output) != artifact:
                return False
            try:
                pending.add(observation, output)
            except OSError:
                if not output.exists():  # `replay` needs it back.
                    move(pending.artifact_folder / artifact, output)
                raise
        return True

    def replay(self) -> Iterator[bytes]:
        """Yields all that was added, redacted, for when it cannot be archived."""
        if self._files and self._files.output.exists():
            yield from file_blocks(self._files.output)
        yield self._settled + self._rules.finish()

    def discard(self) -> None:
        """Deletes what was written."""
        if self._files:
            with suppress(OSError):
                self._files.delete()
        self.abandon()
        if self._files:
            self._files.delete_lock()

    def abandon(self) -> None:
        """Leaves what was written for the next command to recover."""
        self._claim.close()

    def _settle(self, data: bytes) -> None:
        self._settled += data
        self._by_rules.update(data)

    def _write(self, *, with_tail: bool) -> None:
        """Appends the settled bytes.

        With `with_tail`, also saves the lines that the rules are not done with.
        """
        with self._repository.pending.locked(archive.LOCK_SECONDS):
            files = self._append(is_last=False)
            if with_tail:
                tail, _ = self._admitted(self._settled + self._rules.preview())
                files.set_tail(tail[: max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1])

    def _append(self, *, is_last: bool) -> UnfinishedOutput:
        """Appends the settled bytes, less as many as could be the start of a named secret.

        The caller must hold the journal's lock.
        """
        if self._files is None:
            self._files = self._repository.pending.new_unfinished()
            self._claim.enter_context(self._files.claim())
            self._files.begin(archive.observe(self._call(error=True), "", size=0, redactions=0))
        data, count = self._admitted(self._settled)
        end = len(data)
        if not is_last:
            longest = max((secret.length for secret in self._repository.erasures().secrets), default=0)
            end = max(0, end - longest)
            end = data.rfind(b"\n", 0, end) + 1 or end  # A secret that is named later then lies in one file.
        self._files.append(data[:end])
        self._settled = data[end:]
        self._named_secrets += count
        return self._files

    def _admitted(self, data: bytes) -> tuple[bytes, int]:
        """Returns `data` as the removal list lets it be stored, and the number of secrets taken out."""
        if not data:
            return data, 0
        return admit(self._repository, data, self._origin.session, self._origin.arguments)

    def _call(self, *, error: bool) -> ToolCall:
        """Returns the tool call, redacted."""
        redactor = Redactor(secrets=self._repository.erasures().secrets)
        return replace(self._origin.edited(redactor.clean_text), error=error)
