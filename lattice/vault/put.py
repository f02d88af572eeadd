"""`put`: archive one tool result, and say what the model should see.

It runs after every tool call, so nothing here may import git's objects or the search index.
"""

from io import BytesIO

from msgspec import Struct, structs

from lattice.commit.erasure.outputs import Forgotten
from lattice.errors import LatticeError
from lattice.store.repository import Repository
from lattice.vault.archive import archive, is_kept_out, redact_result
from lattice.vault.calls import GET_TOOL, ToolCall, folder_of_call, should_archive, should_replace
from lattice.vault.counters import Counters, count
from objects_format.content import Observation

__all__ = ["PutResult", "ToolCall", "put", "record_archived", "record_failure", "with_defaults"]


class PutResult(Struct, frozen=True, kw_only=True):
    """What became of a tool result.

    `content` is the receipt if `replaced`, or else the input, with U+FFFD for bytes that are not UTF-8.
    """

    archived: bool = False
    artifact: str | None = None
    observation: str | None = None
    replaced: bool = False
    content: str
    redactions: int = 0
    warning: str | None = None


def put(
    repository: Repository,
    result: bytes | str,
    origin: ToolCall,
    *,
    lease: int | None = None,
    replace: bool = True,
    get_tool: str = GET_TOOL,
) -> PutResult:
    """Archives a tool result if the settings ask for it, and returns what the model should see.

    Never raises: whatever goes wrong, the agent still gets its result.
    """
    try:
        origin = with_defaults(origin, lease)
        return _put(repository, result, origin, lease, get_tool if replace else None)
    except Exception as error:  # noqa: BLE001
        return PutResult(content=_as_text(result), warning=record_failure(repository, error))


def with_defaults(origin: ToolCall, lease: int | None) -> ToolCall:
    """Returns the call with its folder filled in, and for a lease its session, since sessions hold leases."""
    session = f"process-{lease}" if lease is not None and not origin.session else origin.session
    return structs.replace(origin, session=session, cwd=folder_of_call(origin.cwd))


def record_failure(repository: Repository, error: Exception) -> str:
    """Records for `status` that `error` kept a result out, and returns the warning.

    A result that was forgotten on purpose gets the warning only.
    """
    warning = _warning(error)
    if not isinstance(error, Forgotten):
        from lattice.commit.warnings import warn  # Few results fail.

        warn(repository, warning)
        count(repository.path, Counters(failures=1))
    return warning


def _put(
    repository: Repository, result: bytes | str, origin: ToolCall, lease: int | None, get_tool: str | None
) -> PutResult:
    """Does the work of `put`. Without `get_tool` no receipt is made."""
    data = result.encode("utf-8", "surrogatepass") if isinstance(result, str) else result
    settings = repository.settings()
    if is_kept_out(repository, settings, origin) or not should_archive(settings.vault, data, origin):
        return PutResult(content=_as_text(result))
    entry = archive(repository, redact_result(data, origin))
    shown = None
    if get_tool and should_replace(settings.vault, data, origin):
        from lattice.vault.receipts import receipt  # Most results are small.

        shown = receipt(entry.observation, BytesIO(entry.data), settings.vault.receipt_max_bytes, get_tool)
    outcome = record_archived(repository, entry.observation, len(data), shown, lease)
    return outcome if shown else structs.replace(outcome, content=_as_text(result))


def record_archived(
    repository: Repository, observation: Observation, size: int, receipt: str | None, lease: int | None
) -> PutResult:
    """Takes the lease and counts an archived result of `size` bytes. `content` is the receipt, or empty."""
    warning = None if lease is None else _take_lease(repository, observation, lease)
    shown = len(receipt.encode()) if receipt else size
    count(
        repository.path, Counters(archived=1, replaced=int(bool(receipt)), bytes_in=size, bytes_shown=shown)
    )
    return PutResult(
        archived=True,
        artifact=observation.artifact,
        observation=observation.id,
        replaced=receipt is not None,
        content=receipt or "",
        redactions=observation.redactions,
        warning=warning,
    )


def _take_lease(repository: Repository, observation: Observation, pid: int) -> str | None:
    """Protects the result from `gc` while the process lives. Returns a warning if that fails."""
    from lattice.store.leases import Leases

    try:
        if Leases(repository.path).hold(observation.session or "", pid):
            return None
    except (OSError, LatticeError) as error:
        return f"No lease protects this result: {error}"
    return f"No process {pid} is running, so no lease protects this result."


def _warning(error: Exception) -> str:
    if isinstance(error, LatticeError):
        cause = str(error)
    elif isinstance(error, OSError):
        cause = f"{error.strerror or error}."
    elif isinstance(error, MemoryError):
        cause = "Memory ran out."
    else:
        cause = f"{type(error).__name__}: {error}"
    return f"A tool result was not archived, and is shown whole. {cause}".encode(errors="replace").decode()


def _as_text(result: bytes | str) -> str:
    return result if isinstance(result, str) else result.decode("utf-8", "replace")
