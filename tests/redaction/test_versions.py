"""Conversation ids are computed after cleaning, so the rules of release 1.0.0 must never change."""

import random

from blake3 import blake3

from lattice.redaction import ID_RULES_VERSION, Redactor
from lattice.redaction.rules import RULES
from objects_format.content import RULES_VERSION
from tests.redaction.samples import EMBEDDINGS, HARMLESS, IN_CONTEXT, STRONG, key_lines

# What release 1.0.0 makes of `corpus()`. If the samples change, compute it again with that release.
DIGEST = "e363e9df32bf48715c8d2638bca1f4fcb9b03420ff654eed2cb49a29c40a8c79"


def corpus():
    texts = [text.replace("§", secret) for text, secret, _ in IN_CONTEXT]
    texts += [*HARMLESS, "\n".join(key_lines()[0]), f"mysql -p{STRONG}", f"Cookie: sid={STRONG}"]
    rng = random.Random(0)
    cut = [text[: int(rng.random() * len(text))] for text in texts]
    texts += [start + rng.choices(texts)[0] for start in cut]
    return [embed(text).encode() for text in texts for embed in EMBEDDINGS.values()]


def digest(redactor):
    return blake3(b"\0".join(redactor.clean(data)[0] for data in corpus())).hexdigest()


def test_the_rules_for_ids_clean_as_the_first_release_did():
    assert digest(Redactor(version=ID_RULES_VERSION)) == DIGEST
    assert digest(Redactor()) != DIGEST


def test_the_recorded_version_is_that_of_the_newest_rule():
    assert max(rule.since for rule in RULES) == RULES_VERSION
