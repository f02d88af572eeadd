"""The settings in `config.toml`: their names, defaults and allowed values."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from lattice.errors import InvalidArgument
from lattice.system.files import read_if_present, write_atomically

CONFIG_FILE = "config.toml"
_HOURS_PER_UNIT = {"h": 1, "d": 24, "w": 7 * 24, "m": 30 * 24, "y": 365 * 24}


class VaultSettings(Struct, frozen=True):
    """`[vault]`: which tool results are archived, and which are replaced by receipts."""

    archive_policy: str = "all"
    archive_min_bytes: int = 16384
    archive_errors_always: bool = True
    replacement_threshold_bytes: int = 16384
    receipt_max_bytes: int = 4096
    never_replace_tools: list[str] = field(
        default_factory=lambda: ["Read", "NotebookRead", "read", "read_file", "read_many_files", "view"]
    )
    reduction_enabled: bool = True
    hot_observation_count: int = 6
    soft_context_ratio: float = 0.75
    target_context_ratio: float = 0.6


class RetentionSettings(Struct, frozen=True):
    """`[retention]`: what `gc` keeps."""

    artifact_days: int = 30
    artifact_quota_bytes: int = 512 * 1024 * 1024
    conversation_days: int | None = None
    keep_last: int | None = None
    keep_daily: int | None = None
    keep_weekly: int | None = None
    keep_monthly: int | None = None
    keep_within: str | None = None


class RepackSettings(Struct, frozen=True):
    """`[repack]`: whether the store repacks itself when that pays."""

    auto: bool = True


class SearchSettings(Struct, frozen=True):
    """`[search]`: how results are ranked."""

    embedder: str = "hashed"
    fusion: str = "sum"
    reranker: str | None = None


class SourceSettings(Struct, frozen=True):
    """`[sources]`: the folders, beyond the usual ones, that logs may be read from."""

    roots: list[str] = []


class IgnoreSettings(Struct, frozen=True):
    """`[ignore]`: the projects that are never stored."""

    projects: list[str] = []


class Settings(Struct, frozen=True):
    """All of a store's settings, validated. `remotes` maps names to URLs, `keys` to key files."""

    vault: VaultSettings
    retention: RetentionSettings
    repack: RepackSettings
    search: SearchSettings
    sources: SourceSettings
    ignore: IgnoreSettings
    remotes: dict[str, str]
    keys: dict[str, str]


class SettingRule(Struct, frozen=True):
    """What a setting accepts, in words and as a test, and how to read it from the command line."""

    allowed: str
    accepts: Callable[[Any], bool]
    parse: Callable[[str], Any] = str


def duration_milliseconds(text: str) -> int | None:
    """Reads a duration such as `36h`, `7d`, `2w`, `6m` (months of 30 days) or `1y6m`, or returns None."""
    if not re.fullmatch(r"(\d{1,6}[hdwmy])+", text):
        return None
    hours = sum(int(count) * _HOURS_PER_UNIT[unit] for count, unit in re.findall(r"(\d+)(\D)", text))
    return hours * 3_600_000


def _one_of(*choices: str) -> SettingRule:
    return SettingRule(f"one of {', '.join(choices)}", lambda value: value in choices)


def _at_least(least: int) -> SettingRule:
    return SettingRule(
        f"a whole number, {least} or more", lambda value: type(value) is int and least <= value < 2**63, int
    )


def _parse_list(text: str) -> Any:
    """Reads a list written as a TOML array, or as items between commas."""
    if text.lstrip().startswith("["):
        return _parse_toml(f"value = {text}")["value"]
    return [item.strip() for item in text.split(",") if item.strip()]


_FLAG = SettingRule(
    "true or false",
    lambda v: type(v) is bool,
    lambda text: {"true": True, "false": False}.get(text.lower(), text),
)
_RATIO = SettingRule(
    "a number strictly between 0 and 1", lambda value: type(value) is float and 0 < value < 1, float
)
_LIST = SettingRule(
    "a list of strings", lambda v: type(v) is list and all(type(item) is str for item in v), _parse_list
)
_DURATION = SettingRule(
    "a duration such as 36h, 7d, 2w, 6m or 1y", lambda v: type(v) is str and bool(duration_milliseconds(v))
)
_FOLDER = SettingRule(
    "a folder's full path", lambda v: type(v) is str and (v.startswith("~/") or Path(v).is_absolute())
)
_URL = SettingRule("a URL or path", lambda value: type(value) is str and bool(value))

RULES = {
    "vault.archive_policy": _one_of("all", "errors-and-large", "off"),
    "vault.archive_min_bytes": _at_least(0),
    "vault.archive_errors_always": _FLAG,
    "vault.replacement_threshold_bytes": _at_least(1),
    "vault.receipt_max_bytes": _at_least(512),
    "vault.never_replace_tools": _LIST,
    "vault.reduction_enabled": _FLAG,
    "vault.hot_observation_count": _at_least(1),
    "vault.soft_context_ratio": _RATIO,
    "vault.target_context_ratio": _RATIO,
    "retention.artifact_days": _at_least(1),
    "retention.artifact_quota_bytes": _at_least(1),
    "retention.conversation_days": _at_least(1),
    "retention.keep_last": _at_least(1),
    "retention.keep_daily": _at_least(1),
    "retention.keep_weekly": _at_least(1),
    "retention.keep_monthly": _at_least(1),
    "retention.keep_within": _DURATION,
    "repack.auto": _FLAG,
    "search.embedder": _one_of("hashed", "wordllama"),
    "search.fusion": _one_of("sum", "rrf"),
    "search.reranker": _FOLDER,
    "sources.roots": _LIST,
    "ignore.projects": _LIST,
}


def rule_for(key: str) -> SettingRule:
    """Returns the rule of a setting. For an unknown key, raises an error that suggests a similar key."""
    if key in RULES:
        return RULES[key]
    if key.startswith(("remotes.", "keys.")):
        return _URL
    from difflib import get_close_matches

    close = [name for name in RULES if name.endswith(f".{key}")] or get_close_matches(key, RULES, 1)
    hint = f"Did you mean {close[0]}?" if close else "Run `lattice config` to list them."
    raise InvalidArgument(f"There is no setting {key}.", hint)


def parse_value(key: str, text: str) -> Any:
    """Converts a value typed on the command line.

    Text that does not parse is left for `validate` to refuse.
    """
    try:
        return rule_for(key).parse(text)
    except ValueError:
        return text


def validate(values: Mapping[str, Any]) -> Settings:
    """Checks values given by dotted key, and returns them as settings with defaults for the rest."""
    sections: dict[str, dict[str, Any]] = {section: {} for section in Settings.__struct_fields__}
    for key, value in values.items():
        rule = rule_for(key)
        if not rule.accepts(value):
            raise InvalidArgument(f"{key} cannot be {value!r}.", f"It must be {rule.allowed}.")
        section, _, name = key.partition(".")
        sections[section][name] = value
    vault = VaultSettings(**sections["vault"])
    if vault.target_context_ratio >= vault.soft_context_ratio:
        raise InvalidArgument(
            f"vault.target_context_ratio ({vault.target_context_ratio}) must be lower than "
            f"vault.soft_context_ratio ({vault.soft_context_ratio})."
        )
    return Settings(
        vault=vault,
        retention=RetentionSettings(**sections["retention"]),
        repack=RepackSettings(**sections["repack"]),
        search=SearchSettings(**sections["search"]),
        sources=SourceSettings(**sections["sources"]),
        ignore=IgnoreSettings(**sections["ignore"]),
        remotes=sections["remotes"],
        keys=sections["keys"],
    )


def flatten(settings: Settings) -> dict[str, Any]:
    """Returns the value of every setting by dotted key."""
    values = {}
    for key in RULES:
        section, _, name = key.partition(".")
        values[key] = getattr(getattr(settings, section), name)
    values |= {f"remotes.{name}": url for name, url in settings.remotes.items()}
    return values | {f"keys.{name}": path for name, path in settings.keys.items()}


def _parse_toml(text: str) -> dict[str, Any]:
    import tomllib  # Slow to import, and most stores set nothing.

    return tomllib.loads(text)


def read_values(store: Path) -> dict[str, Any]:
    """Returns what the store's `config.toml` sets, by dotted key, without validating it."""
    path = store / CONFIG_FILE
    data = read_if_present(path)
    try:
        document = _parse_toml(data.decode("utf-8-sig")) if data else {}
    except ValueError as error:
        raise InvalidArgument(f"{path} is not valid TOML: {error}.", "Correct it or empty it.") from error
    values: dict[str, Any] = {}
    for section, table in document.items():
        if isinstance(table, dict):
            values |= {f"{section}.{name}": value for name, value in table.items()}
        else:
            values[section] = table  # A key outside any section, which `validate` will refuse.
    return values


def write_values(store: Path, values: Mapping[str, Any]) -> None:
    """Validates values given by dotted key, and replaces the store's `config.toml` with them."""
    import tomli_w

    validate(values)
    document: dict[str, dict[str, Any]] = {}
    for key, value in sorted(values.items()):
        section, _, name = key.partition(".")
        document.setdefault(section, {})[name] = value
    write_atomically(store / CONFIG_FILE, tomli_w.dumps(document).encode())
