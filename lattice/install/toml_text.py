"""Changes lattice's table in Codex's `config.toml`, and leaves every other line as it is.

tomlkit is not used, because it leaves blank lines behind and mixes line endings.
"""

import re
import tomllib
from typing import Any

import tomli_w

from lattice.install.mcp_settings import SERVER_NAME

SERVERS = "mcp_servers"

# The blank line before a header of ours, the header, and every line up to the table's last value.
_OUR_TABLE = re.compile(
    rf"""(?:^\r?\n)?^[ \t]*\[[ \t]*{SERVERS}\.["']?{SERVER_NAME}["']?[ \t]*[.\]].*\n"""
    r"(?:(?:[ \t]*(?:\#.*|\r)?\n)*[ \t]*[^\s\[\#].*\n)*",
    re.MULTILINE,
)


def parse(text: str) -> dict[str, Any]:
    return tomllib.loads(text)


def rewrite(text: str, document: dict[str, Any]) -> str:
    """Returns `text` edited to match `document`, from which it may differ only in lattice's table."""
    edited = _replace_table(text, document.get(SERVERS, {}).get(SERVER_NAME))
    if _parses_to(edited, document):
        return edited
    if "#" not in text:
        return tomli_w.dumps(document)
    raise ValueError(f"its comments would be lost unless each server has a table, as [{SERVERS}.NAME]")


def _replace_table(text: str, server: dict[str, Any] | None) -> str:
    """Removes lattice's table, and appends `server` as the new table unless it is None."""
    newline = "\r\n" if "\r\n" in text else "\n"
    is_unterminated = bool(text) and not text.endswith("\n")
    rest = _OUR_TABLE.sub("", text + newline if is_unterminated else text)
    if server is not None:
        if rest:
            rest += newline
        rest += tomli_w.dumps({SERVERS: {SERVER_NAME: server}}).replace("\n", newline)
    return rest.removesuffix(newline) if is_unterminated else rest


def _parses_to(text: str, document: dict[str, Any]) -> bool:
    try:
        return {SERVERS: {}} | parse(text) == {SERVERS: {}} | document
    except ValueError:
        return False
