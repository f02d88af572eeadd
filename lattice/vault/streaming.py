"""`put` for output that is still arriving, and may be larger than memory.

The first megabytes are held as they came, and output that ends within them is archived as any other
result is. Past them only the cleaned copy on disk is left.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain

from msgspec.structs import replace

from lattice.store.config import VaultSettings
from lattice.store.repository import Repository
from lattice.vault.archive import is_kept_out
from lattice.vault.calls import ToolCall, is_never_replaced, should_archive
from lattice.vault.put import PutResult, archived, completed, not_archived, put
from lattice.vault.spool import OutputSpool

Write = Callable[[bytes], object]

HELD_BYTES = 8 * 1024 * 1024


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
    stream = _Stream(repository, completed(origin, lease), write or gathered.append, lease)
    result = stream.put(iter(blocks), has_failed)
    return result if result.replaced else replace(result, content=_text(gathered))


def pass_on(blocks: Iterable[bytes], write: Write | None, warning: str) -> PutResult:
    """As `put_stream`, where there is no store to archive in."""
    gathered: list[bytes] = []
    _copy(blocks, write or gathered.append)
    return PutResult(content=_text(gathered), warning=warning)


class _Stream:
    def __init__(self, repository: Repository, origin: ToolCall, write: Write, lease: int | None) -> None:
        self._repository = repository
        self._origin = origin
        self._write = write
        self._lease = lease
        self._settings = VaultSettings()
        self._spool = OutputSpool(repository, origin)
        self._is_spooling = False
        self._failure: Exception | None = None

    def put(self, blocks: Iterator[bytes], has_failed: Callable[[], bool]) -> PutResult:
        try:
            result = self._put(blocks, has_failed)
        except BaseException:
            if self._is_spooling:
                with suppress(Exception):
                    self._spool.save()
            self._spool.abandon()
            raise
        self._spool.discard()
        return result

    def _put(self, blocks: Iterator[bytes], has_failed: Callable[[], bool]) -> PutResult:
        self._start()
        settings, held = self._settings, bytearray()
        most_held = max(HELD_BYTES, settings.replacement_threshold_bytes, settings.archive_min_bytes)
        for block in blocks:
            held += block
            self._spool_block(block)
            if len(held) > most_held:
                return self._put_large(bytes(held), blocks, has_failed)
        origin = replace(self._origin, error=self._origin.error or has_failed())
        result = put(self._repository, bytes(held), origin, lease=self._lease)
        if not result.replaced:
            self._write(bytes(held))
        return result

    def _start(self) -> None:
        try:
            settings = self._repository.settings()
            self._settings = settings.vault
            # Whether the call fails is not known yet, nor how much it prints.
            is_wanted = should_archive(replace(settings.vault, archive_min_bytes=0), b"", self._origin)
            self._is_spooling = is_wanted and not is_kept_out(self._repository, settings, self._origin)
        except Exception as error:  # noqa: BLE001 - whatever goes wrong, the caller still gets the output.
            self._failure = error

    def _spool_block(self, block: bytes) -> None:
        try:
            if self._is_spooling:
                self._spool.add(block)
        except Exception as error:  # noqa: BLE001
            self._is_spooling, self._failure = False, error

    def _put_large(self, held: bytes, rest: Iterator[bytes], has_failed: Callable[[], bool]) -> PutResult:
        if not self._is_spooling:
            return self._pass_through(chain([held], rest))
        is_shown_whole = is_never_replaced(self._settings, self._origin)
        if is_shown_whole:
            self._write(held)
        size = len(held)
        for block in rest:
            size += len(block)
            self._spool_block(block)
            if is_shown_whole and block:
                self._write(block)
            if not self._is_spooling:
                break
        else:
            try:
                return self._archive(size, self._origin.error or has_failed(), is_shown_whole)
            except Exception as error:  # noqa: BLE001
                self._is_spooling, self._failure = False, error
        return self._pass_through(rest if is_shown_whole else chain(self._spool.replay(), rest))

    def _archive(self, size: int, error: bool, is_shown_whole: bool) -> PutResult:
        from lattice.vault.receipts import receipt_for_file  # Most results are small.

        output, max_bytes = self._spool.finish(), self._settings.receipt_max_bytes
        while True:
            observation = self._spool.observe(output, error=error)
            # The receipt comes first, since a snapshot may take the file as soon as it is published.
            shown = None if is_shown_whole else receipt_for_file(observation, output, max_bytes)
            if self._spool.publish(output, observation):
                return archived(self._repository, observation, size, shown, self._lease)

    def _pass_through(self, blocks: Iterable[bytes]) -> PutResult:
        _copy(blocks, self._write)
        self._spool.discard()  # First, so that a full disk has room for the warning.
        warning = not_archived(self._repository, self._failure) if self._failure else None
        return PutResult(content="", warning=warning)


def _copy(blocks: Iterable[bytes], write: Write) -> None:
    for block in filter(None, blocks):
        write(block)


def _text(blocks: list[bytes]) -> str:
    return b"".join(blocks).decode("utf-8", "replace")
