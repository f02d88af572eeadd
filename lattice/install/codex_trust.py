"""Whether Codex trusts lattice's hooks. Granting that is the user's decision, so this only reads."""

import hashlib
import json
import re
from pathlib import Path

from lattice.install import toml_text
from lattice.install.changes import read_text
from lattice.install.entries import Hook, look_up
from lattice.install.files import SettingsFile
from lattice.install.hosts import codex_home
from lattice.text.json_values import Fields, fields

_PLAIN = {"type", "command", "timeout"}


def fault(file: SettingsFile, document: Fields) -> str | None:
    path = codex_home() / "config.toml"
    try:
        config = toml_text.parse(read_text(path) or "")
    except (ValueError, OSError) as error:
        return f"{path} cannot be read: {error}"
    states = fields(look_up(config, ("hooks", "state")))
    hooks = (entry for entry in file.entries if isinstance(entry, Hook))
    skipped = [hook.event for hook in hooks if not _is_trusted(hook, file.path, document, states)]
    return f"Codex does not yet trust the hooks for {', '.join(skipped)}" if skipped else None


def _is_trusted(hook: Hook, path: Path, document: Fields, states: Fields) -> bool:
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
    for group, position, handler in hook.handlers(document):
        state = fields(states.get(f"{path}:{event}:{group}:{position}"))
        is_customised = handler.keys() != _PLAIN or "matcher" in document["hooks"][hook.event][group]
        granted = state.get("trusted_hash") if state.get("enabled") is not False else None
        if granted and (is_customised or granted == _hash(event, handler)):
            return True
    return False


def _hash(event: str, handler: Fields) -> str:
    """What Codex records of a plain hook. Trust lapses when this changes, as with a new interpreter."""
    identity = {"event_name": event, "hooks": [handler | {"async": False}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
