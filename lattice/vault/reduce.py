"""`reduce`: under pressure, the oldest tool results of a context become receipts.

Nothing is remembered between calls. The same history gives the same receipts, and a longer one adds
to them, so a prompt cache stays valid as far as the first new one.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from io import BytesIO

from msgspec import Struct

from lattice.commit.erasure.outputs import Forgotten
from lattice.errors import InvalidArgument, LatticeError, StoreDamaged
from lattice.store.config import VaultSettings
from lattice.store.repository import Repository
from lattice.text.exact_json import json_size
from lattice.text.tokens import estimate_tokens
from lattice.vault.archive import ArchivedResult, archive, is_kept_out, redact_result
from lattice.vault.calls import GET_TOOL, ToolCall, folder_of_call, should_archive
from lattice.vault.counters import Counters, count
from lattice.vault.messages import Message, ToolResult, tool_results
from lattice.vault.put import record_failure
from lattice.vault.receipts import receipt

RECEIPT_BYTES = 1024
"""The model has read these results already, so a short preview is reminder enough."""

_KEPT_OUT = "Nothing was reduced: this session is private, forgotten or in an ignored project."


class Reduction(Struct, frozen=True, kw_only=True):
    """The messages after `reduce`, and what it saved.

    Token counts include the reserved ones. `target_met` is also true when there was no pressure.
    """

    messages: list[Message]
    tokens_before: int
    tokens_after: int
    replaced: int
    target_met: bool
    warning: str | None


class Context:
    """A copy of the messages, which keeps count of its size as results are swapped."""

    def __init__(self, messages: Sequence[Message], reserved_tokens: int) -> None:
        self.messages = list(messages)
        self.replaced = 0
        self._bytes = json_size(self.messages)
        self._reserved_tokens = reserved_tokens

    @property
    def tokens(self) -> int:
        return estimate_tokens(self._bytes) + self._reserved_tokens

    def swap(self, result: ToolResult, text: str) -> None:
        """Puts `text` in the place of a result's text."""
        self.messages[result.index] = result.placed(result.content_with(text), self.messages[result.index])
        self._bytes -= _saving(result, text)
        self.replaced += 1


def reduce(
    repository: Repository,
    messages: Sequence[Message],
    *,
    window: int,
    session: str | None = None,
    reserved_tokens: int = 0,
    get_tool: str = GET_TOOL,
    cwd: str | os.PathLike[str] | None = None,
) -> Reduction:
    """Replaces the oldest tool results with receipts, until the messages fit the target share of `window`.

    The messages given are not changed. If the store fails, the results that are left stay whole.
    """
    _check(messages, window, reserved_tokens)
    all_settings = repository.settings()
    settings = all_settings.vault
    context = Context(messages, reserved_tokens)
    caller = ToolCall(session=session, cwd=folder_of_call(cwd))
    before = context.tokens
    target = int(window * settings.target_context_ratio)
    warning = None
    is_nearly_full = before >= window * settings.soft_context_ratio
    try:
        if is_kept_out(repository, all_settings, caller):
            warning = _KEPT_OUT if is_nearly_full else None
        elif is_nearly_full and settings.reduction_enabled:
            old = list(tool_results(messages, caller))[: -settings.hot_observation_count]
            _shrink(context, _receipts(repository, old, settings, get_tool), target)
    except (LatticeError, OSError) as error:
        warning = record_failure(repository, error)
    if context.replaced:
        count(repository.path, Counters(reductions=1, tokens_saved=before - context.tokens))
    is_met = not is_nearly_full or context.tokens <= target
    if not is_met and not warning:
        warning = _shortfall(context.tokens, target, settings)
    return Reduction(
        messages=context.messages,
        tokens_before=before,
        tokens_after=context.tokens,
        replaced=context.replaced,
        target_met=is_met,
        warning=warning,
    )


def _check(messages: Sequence[Message], window: int, reserved_tokens: int) -> None:
    if not 0 < window < 2**63 or reserved_tokens < 0:
        raise InvalidArgument("The window must be 1 token or more, and the reserved tokens 0 or more.")
    for number, message in enumerate(messages, 1):
        if not isinstance(message, Mapping):
            raise InvalidArgument(f"Message {number} is not an object.", "Each needs a role and content.")


def _shrink(context: Context, receipts: Iterator[tuple[ToolResult, str]], target: int) -> None:
    """Swaps results for receipts, taking only as many as the target needs."""
    while context.tokens > target and (swap := next(receipts, None)):
        context.swap(*swap)


def _receipts(
    repository: Repository, results: list[ToolResult], settings: VaultSettings, get_tool: str
) -> Iterator[tuple[ToolResult, str]]:
    """Yields each result that a receipt would shorten, with its receipt, once the result is durable."""
    max_bytes = min(settings.receipt_max_bytes, RECEIPT_BYTES)
    for result in results:
        data = result.text.encode("utf-8", "surrogatepass")
        if not (data and result.origin and should_archive(settings, data, result.origin)):
            continue
        with suppress(Forgotten):
            redacted = redact_result(data, result.origin)
            entry = redacted.entry(repository)
            text = receipt(entry.observation, BytesIO(entry.data), max_bytes, get_tool)
            if _saving(result, text) <= 0:
                continue
            if not _is_archived(repository, entry):
                entry = archive(repository, redacted)
                text = receipt(entry.observation, BytesIO(entry.data), max_bytes, get_tool)
            yield result, text


def _is_archived(repository: Repository, entry: ArchivedResult) -> bool:
    """Returns whether a receipt for this result would open. A damaged copy does not count."""
    with suppress(StoreDamaged):
        if repository.observation(entry.observation.id):
            contents = repository.contents(repository.head())
            return repository.artifact(entry.observation.artifact, contents) == entry.data
    return False


def _saving(result: ToolResult, text: str) -> int:
    """Returns the bytes of JSON saved by putting `text` in the result's place."""
    return json_size(result.content) - json_size(result.content_with(text))


def _shortfall(tokens: int, target: int, settings: VaultSettings) -> str:
    """Returns the warning that says why the target was missed."""
    if not settings.reduction_enabled:
        reason = "vault.reduction_enabled is false"
    elif settings.archive_policy == "off":
        reason = "vault.archive_policy is off"
    else:
        reason = (
            f"the newest {settings.hot_observation_count} results are spared, and no other can be shortened"
        )
    return f"The target of {target:,} tokens cannot be met, and {tokens:,} remain: {reason}."
