"""Hands a payload to its host's module, and turns every failure into a warning."""

import json
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from lattice.errors import InvalidArgument, LatticeError
from lattice.hosts.hooks.event import HookEvent
from lattice.text.json_values import Fields


class Answer(Struct, frozen=True):
    """A hook's outcome. `reply` is JSON for the host, or None to leave everything as it was."""

    reply: bytes | None
    warnings: list[str]


def answer(
    host: str,
    read: Callable[[], bytes],
    store: Path | None = None,
    *,
    receipts: bool = True,
    sync: bool = False,
) -> Answer:
    """Handles the payload that `read` returns. Never raises: a fault here must not stop the agent."""
    event = HookEvent(host, store, receipts=receipts, sync=sync)
    reply = None
    try:
        event.parse_payload(read())
        reply = _handler(host)(event)
    except LatticeError as error:
        event.fail(str(error))
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        event.fail(f"{error.strerror or error}{place}.")
    except Exception as error:  # noqa: BLE001
        event.fail(f"{type(error).__name__}: {error}.")
    if host != "pi" and (event.failures or event.notices):  # Pi's extension shows what is on stderr.
        from lattice.hosts.hooks.system_message import system_message

        if message := system_message(event):
            reply = (reply or {}) | {"systemMessage": message}
    return Answer(None if reply is None else json.dumps(reply).encode(), event.warnings)


def _handler(host: str) -> Callable[[HookEvent], Fields | None]:
    """Imports only the module of `host`, to keep start-up short."""
    if host == "claude":
        from lattice.hosts.hooks.claude import handle
    elif host == "codex":
        from lattice.hosts.hooks.codex import handle
    elif host == "pi":
        from lattice.hosts.pi.events import handle
    else:
        from lattice.api import HOSTS

        raise InvalidArgument(f"There is no host {host!r}.", f"Choose from {', '.join(HOSTS)}.")
    return handle
