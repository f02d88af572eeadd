"""`put` for output that is still arriving, and may be larger than memory.

The first megabytes are held as they came, and output that ends within them goes through `put` like any
other result. Output that is slow or large is also spooled to disk, redacted, so that it outlives a kill.
Past `HELD_BYTES` only the spool is left.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lattice.store.config import VaultSettings
from lattice.store.repository import Repository
from lattice.vault.archive import is_kept_out
from lattice.vault.calls import ToolCall, is_never_replaced, should_archive
from lattice.vault.put import PutResult, put, record_archived, record_failure, with_defaults

if TYPE_CHECKING:
    from lattice.vault.spool import OutputSpool

Write = Callable[[bytes], object]

HELD_BYTES = 8 * 1024 * 1024
# Most output has ended before either of these, and never pays for a spool.
_SPOOL_AFTER_SECONDS = 0.05
_SPOOL_AFTER_BYTES = 1024 * 1024


def put_stream(
    repository: Repository,
    blocks: Iterable[bytes],
    origin: ToolCall,
    write: Write | None = None,
    *,
    lease: int | None = None,
    has_failed: Callable[[], bool] = lambda: False,
) -> PutResult:
    """Archives the blocks as one result. `has_failed` is asked once they have ended.

    Output that no receipt replaces goes to `write`. Without `write` it is gathered in `content`.
    """
    gathered: list[bytes] = []
    stream = _Stream(repository, with_defaults(origin, lease), write or gathered.append, lease)
    result = stream.put(iter(blocks), has_failed)
    return result if result.replaced else replace(result, content=_text(gathered))


def pass_on(blocks: Iterable[bytes], write: Write | None, warning: str) -> PutResult:
    """Hands the blocks on as `put_stream` would, where there is no store to archive them in."""
    gathered: list[bytes] = []
    _copy(blocks, write or gathered.append)
    return PutResult(content=_text(gathered), warning=warning)


class _Stream:
    """One output on its way to the store. Whatever goes wrong there, the caller still gets the output."""

    def __init__(self, repository: Repository, origin: ToolCall, write: Write, lease: int | None) -> None:
        self._repository = repository
        self._origin = origin
        self._write = write
        self._lease = lease
        self._held = bytearray()
        self._settings = VaultSettings()
        self._has_tried_spool = False
        self._spool: OutputSpool | None = None
        self._failure: Exception | None = None

    def put(self, blocks: Iterator[bytes], has_failed: Callable[[], bool]) -> PutResult:
        """Archives the blocks. If interrupted, leaves what has arrived for the next command to recover."""
        try:
            has_ended = self._hold(blocks)
            result = self._put_held(has_failed) if has_ended else self._put_large(blocks, has_failed)
        except BaseException:
            self._start_spool()
            if self._spool:
                if not self._failure:
                    with suppress(Exception):
                        self._spool.save()
                self._spool.abandon()
            raise
        if self._spool:
            self._spool.discard()
        return result

    def _hold(self, blocks: Iterator[bytes]) -> bool:
        """Takes blocks into memory until there are too many, and returns whether the output ended first."""
        spool_at = time.monotonic() + _SPOOL_AFTER_SECONDS
        for block in blocks:
            self._held += block
            if self._has_tried_spool:
                self._spool_block(block)
            elif time.monotonic() >= spool_at or len(self._held) > min(_SPOOL_AFTER_BYTES, HELD_BYTES):
                self._start_spool()
            settings = self._settings
            if len(self._held) > max(
                HELD_BYTES, settings.replacement_threshold_bytes, settings.archive_min_bytes
            ):
                return False
        return True

    def _start_spool(self) -> None:
        """Spools what is held, unless that was tried before or this output is not to be archived."""
        if self._has_tried_spool:
            return
        self._has_tried_spool = True
        try:
            from lattice.vault.spool import OutputSpool

            settings = self._repository.settings()
            self._settings = settings.vault
            # Whether the call fails is not known yet, nor how much it prints.
            is_wanted = should_archive(replace(settings.vault, archive_min_bytes=0), b"", self._origin)
            if is_wanted and not is_kept_out(self._repository, settings, self._origin):
                self._spool = OutputSpool(self._repository, self._origin)
        except Exception as error:  # noqa: BLE001 - it becomes a warning.
            self._failure = error
        self._spool_block(bytes(self._held))

    def _spool_block(self, block: bytes) -> None:
        if self._spool and not self._failure:
            try:
                self._spool.add(block)
            except Exception as error:  # noqa: BLE001 - it becomes a warning.
                self._failure = error

    def _put_held(self, has_failed: Callable[[], bool]) -> PutResult:
        data = bytes(self._held)
        origin = replace(self._origin, error=self._origin.error or has_failed())
        result = put(self._repository, data, origin, lease=self._lease)
        if not result.replaced:
            self._write(data)
        return result

    def _put_large(self, rest: Iterator[bytes], has_failed: Callable[[], bool]) -> PutResult:
        """Spools the rest of the output, and archives the spool."""
        spool = self._spool
        if spool is None or self._failure:
            return self._pass_through(chain([bytes(self._held)], rest))
        is_shown_whole = is_never_replaced(self._settings, self._origin)
        if is_shown_whole:
            self._write(bytes(self._held))
        size = len(self._held)
        self._held.clear()
        for block in rest:
            size += len(block)
            self._spool_block(block)
            if is_shown_whole and block:
                self._write(block)
            if self._failure:
                break
        if not self._failure:
            try:
                return self._archive(spool, size, self._origin.error or has_failed(), is_shown_whole)
            except Exception as error:  # noqa: BLE001 - it becomes a warning.
                self._failure = error
        return self._pass_through(rest if is_shown_whole else chain(spool.replay(), rest))

    def _archive(self, spool: "OutputSpool", size: int, error: bool, is_shown_whole: bool) -> PutResult:
        """Moves the spooled output into the journal, trying again whenever `redact` changes it meanwhile."""
        from lattice.vault.receipts import receipt  # Most results are small.

        path = spool.finish()
        while True:
            observation = spool.observe(path, error=error)
            shown = None
            if not is_shown_whole:
                # The receipt comes first, since a snapshot may take the file as soon as it is published.
                with path.open("rb") as output:
                    shown = receipt(observation, output, self._settings.receipt_max_bytes)
            if spool.publish(path, observation):
                return record_archived(self._repository, observation, size, shown, self._lease)

    def _pass_through(self, blocks: Iterable[bytes]) -> PutResult:
        """Hands on output that is not archived, with a warning if it should have been."""
        _copy(blocks, self._write)
        if self._spool:
            self._spool.discard()  # First, so that a full disk has room for the warning.
        warning = record_failure(self._repository, self._failure) if self._failure else None
        return PutResult(content="", warning=warning)


def _copy(blocks: Iterable[bytes], write: Write) -> None:
    for block in filter(None, blocks):
        write(block)


def _text(blocks: list[bytes]) -> str:
    return b"".join(blocks).decode("utf-8", "replace")
