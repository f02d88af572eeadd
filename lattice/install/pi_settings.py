"""`.pi/context-vault.json`, the settings of pi-context-vault, as settings of ours."""

import json
from pathlib import Path
from typing import Any

from lattice.errors import InvalidArgument
from lattice.store.config import validate
from lattice.system.files import read_if_present

FILE = Path(".pi", "context-vault.json")

_NAME, _OLD_NAME = "replacementThresholdBytes", "archiveThresholdBytes"
_KEYS = {
    "archivePolicy": "vault.archive_policy",
    "archiveMinBytes": "vault.archive_min_bytes",
    "archiveErrorsAlways": "vault.archive_errors_always",
    _NAME: "vault.replacement_threshold_bytes",
    _OLD_NAME: "vault.replacement_threshold_bytes",
    "receiptMaxBytes": "vault.receipt_max_bytes",
    "reductionEnabled": "vault.reduction_enabled",
    "hotObservationCount": "vault.hot_observation_count",
    "softContextRatio": "vault.soft_context_ratio",
    "targetContextRatio": "vault.target_context_ratio",
    "projectQuotaBytes": "retention.artifact_quota_bytes",
    "retentionDays": "retention.artifact_days",
}


class BadConfig(InvalidArgument):
    def __init__(self, folder: Path, cause: str) -> None:
        super().__init__(f"In {folder / FILE}: {cause}", "Nothing is archived until that is corrected.")


def read_settings(folder: Path) -> dict[str, Any]:
    """By dotted key, and checked. An error speaks in the file's own names."""
    values = {name: value for name, value in _read(folder).items() if name in _KEYS}
    settings = {_KEYS[name]: value for name, value in values.items()}
    try:
        validate(settings)
    except InvalidArgument as error:
        cause = str(error)
        for name in (*values, *_KEYS):
            cause = cause.replace(_KEYS[name], name)
        raise BadConfig(folder, cause) from error
    return settings


def unknown_keys(folder: Path) -> list[str]:
    return sorted(_read(folder).keys() - _KEYS.keys())


def _read(folder: Path) -> dict[str, Any]:
    data = read_if_present(folder / FILE)
    try:
        values = {} if data is None else json.loads(data)
    except ValueError as error:
        raise BadConfig(folder, f"this is not JSON: {error}.") from error
    if not isinstance(values, dict):
        raise BadConfig(folder, "the settings must be a JSON object.")
    if _NAME in values and _OLD_NAME in values:
        raise BadConfig(folder, f"{_OLD_NAME} is the old name of {_NAME}; give only one.")
    return values
