"""Derives a conversation's id from its log's identity."""

from lattice.redaction import ID_RULES_VERSION, Redactor
from objects_format.ids import conversation_id, revived_id


def original_id(agent: str, identity: tuple[bytes | str, ...]) -> str:
    """Returns the id that a conversation has until it is forgotten.

    The identity is redacted by a fixed version of the rules, so that neither options nor new rules change an
    id.
    """
    rules = Redactor(version=ID_RULES_VERSION)
    parts = (rules.clean(part)[0] if isinstance(part, bytes) else rules.clean_text(part) for part in identity)
    return conversation_id(agent, *parts)


def current_id(name: str, forgotten: frozenset[str]) -> str:
    """Returns the id that a conversation has, or would have if revived, given the ids that were forgotten."""
    while name in forgotten:
        name = revived_id(name)
    return name
