"""Translates `.pi/context-vault.json`, the settings file of pi-context-vault, into lattice's settings.

Pi's hook reads it after every tool call, so it is kept apart from the installer in `pi.py`.
"""

import json
from pathlib import Path
from typing import Any

from lattice.errors import InvalidArgument
from lattice.store.config import validate
from lattice.system.files import read_if_present

FILE = Path(".pi", "context-vault.json")

_THRESHOLD = "replacementThresholdBytes"
_OLD_THRESHOLD = "archiveThresholdBytes"
_DOTTED_KEYS = {
    "archivePolicy": "vault.archive_policy",
    "archiveMinBytes": "vault.archive_min_bytes",
    "archiveErrorsAlways": "vault.archive_errors_always",
    _THRESHOLD: "vault.replacement_threshold_bytes",
    _OLD_THRESHOLD: "vault.replacement_threshold_bytes",
    "receiptMaxBytes": "vault.receipt_max_bytes",
    "reductionEnabled": "vault.reduction_enabled",
    "hotObservationCount": "vault.hot_observation_count",
    "softContextRatio": "vault.soft_context_ratio",
    "targetContextRatio": "vault.target_context_ratio",
    "projectQuotaBytes": "retention.artifact_quota_bytes",
    "retentionDays": "retention.artifact_days",
}


class BadConfig(InvalidArgument):
    """The settings file in `folder` cannot be used."""

    def __init__(self, folder: Path, cause: str) -> None:
        super().__init__(f"In {folder / FILE}: {cause}", "Nothing is archived until that is corrected.")


def read_settings(folder: Path) -> dict[str, Any]:
    """Returns the file's settings by lattice's dotted keys. An error names keys as the file spells them."""
    values = {name: value for name, value in _read(folder).items() if name in _DOTTED_KEYS}
    settings = {_DOTTED_KEYS[name]: value for name, value in values.items()}
    try:
        validate(settings)
    except InvalidArgument as error:
        cause = str(error)
        # The names in use come first, since the threshold has two.
        for name in (*values, *_DOTTED_KEYS):
            cause = cause.replace(_DOTTED_KEYS[name], name)
        raise BadConfig(folder, cause) from error
    return settings


def unknown_keys_warning(folder: Path) -> str | None:
    """Returns a warning that lists the file's unknown keys, if it has any."""
    unknown = sorted(_read(folder).keys() - _DOTTED_KEYS.keys())
    return f"{FILE} has unknown settings, which do nothing: {', '.join(unknown)}." if unknown else None


def _read(folder: Path) -> dict[str, Any]:
    """Returns the file's JSON object, which is empty if there is no file."""
    data = read_if_present(folder / FILE)
    try:
        values = {} if data is None else json.loads(data)
    except ValueError as error:
        raise BadConfig(folder, f"this is not JSON: {error}.") from error
    if not isinstance(values, dict):
        raise BadConfig(folder, "the settings must be a JSON object.")
    if _THRESHOLD in values and _OLD_THRESHOLD in values:
        raise BadConfig(folder, f"{_OLD_THRESHOLD} is the old name of {_THRESHOLD}; give only one.")
    return values
