"""`put`: archive one tool result, and say what the model should see.

It runs after every tool call, so nothing here may import git's objects or the search index.
"""

from msgspec import Struct, structs

from lattice.errors import LatticeError
from lattice.store.repository import Repository
from lattice.vault.archive import Entry, Forgotten, archive, draft
from lattice.vault.calls import ToolCall, should_archive, should_replace
from lattice.vault.counters import Counters, count

__all__ = ["PutResult", "ToolCall", "passed_through", "put", "report_failure"]


class PutResult(Struct, frozen=True, kw_only=True):
    """`content` is the receipt if `replaced`, or else the input, with U+FFFD for bytes that are not UTF-8."""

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
    get_tool: str = "memory_get",
) -> PutResult:
    """Never raises: whatever goes wrong, the agent still gets its result."""
    try:
        return _put(repository, result, origin, lease, get_tool if replace else None)
    except Forgotten as error:
        return passed_through(result, _not_archived(error))
    except Exception as error:  # noqa: BLE001
        return passed_through(result, report_failure(repository, error))


def passed_through(result: bytes | str, warning: str | None = None) -> PutResult:
    return PutResult(content=_as_text(result), warning=warning)


def report_failure(repository: Repository, error: Exception) -> str:
    """Leaves word for `status` of a result that could not be archived, and returns the warning."""
    warning = _not_archived(error)
    repository.warn(warning)
    count(repository.path, Counters(failures=1))
    return warning


def _put(
    repository: Repository, result: bytes | str, origin: ToolCall, lease: int | None, get_tool: str | None
) -> PutResult:
    data = result.encode("utf-8", "surrogatepass") if isinstance(result, str) else result
    settings = repository.settings().vault
    if not should_archive(settings, data, origin):
        return passed_through(result)
    if lease is not None and not origin.session:
        origin = structs.replace(origin, session=f"process-{lease}")  # Leases are held by session.
    entry = archive(repository, draft(data, origin))
    warning = None if lease is None else _hold(repository, entry, lease)
    shown = None
    if get_tool and should_replace(settings, data, origin):
        from lattice.vault.receipts import receipt  # Most results are small.

        shown = receipt(entry, settings.receipt_max_bytes, get_tool)
    size = len(shown.encode()) if shown else len(data)
    count(
        repository.path, Counters(archived=1, replaced=int(bool(shown)), bytes_in=len(data), bytes_shown=size)
    )
    return PutResult(
        archived=True,
        artifact=entry.observation.artifact,
        observation=entry.observation.id,
        replaced=shown is not None,
        content=shown or _as_text(result),
        redactions=entry.observation.redactions,
        warning=warning,
    )


def _hold(repository: Repository, entry: Entry, pid: int) -> str | None:
    from lattice.store.leases import Leases

    if Leases(repository.path).hold(entry.observation.session or "", pid):
        return None
    return f"No process {pid} is running, so no lease protects this result."


def _not_archived(error: Exception) -> str:
    if isinstance(error, LatticeError):
        cause = str(error)
    elif isinstance(error, OSError):
        cause = f"{error.strerror or error}."
    else:
        cause = f"{type(error).__name__}: {error}"
    return f"A tool result was not archived, and is shown whole. {cause}".encode(errors="replace").decode()


def _as_text(result: bytes | str) -> str:
    return result if isinstance(result, str) else result.decode("utf-8", "replace")
