"""Checks one conversation's folder, or its index.

`bases` are the same folder in the parent snapshots. What they already hold is not checked again.
"""

import re
from contextlib import suppress

from lattice.errors import StoreDamaged
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.store.contents import Contents, read_conversation
from lattice.store.parts import PARTS_FORMAT
from lattice.store.versions import StoredChunk, Version
from lattice.verify.objects import ObjectChecker, require
from objects_format import layout
from objects_format.content import Conversation, Manifest
from objects_format.derived import ChunkIndex, Outline
from objects_format.framing import ENCODINGS, Span
from objects_format.ids import CONTENT_ID

_VERSION = f"{CONTENT_ID.pattern}/"
_CHUNK = "(?:side-)?[0-9]{6}"


def check_conversation(
    checker: ObjectChecker,
    contents: Contents,
    conversation_id: str,
    folder: ObjectId,
    digest: str | None,
    bases: list[ObjectId | None],
) -> None:
    """Checks a conversation's metadata against `digest`, each of its versions, and each new chunk."""
    objects = checker.objects
    tree = checker.tree(folder, rf"{_VERSION}|conversation\.json")
    node = checker.node(objects.entry(folder, layout.CONVERSATION_FILE), Conversation, digest)
    require(0 < len(node.versions) == len(tree) - 1, folder, "its versions are not those listed")
    require(all(facts.seen for facts in node.versions.values()), folder, "a version was seen nowhere")
    require(re.fullmatch("[a-z][a-z0-9-]*", node.agent), folder, "its agent's name is not valid")
    known = _chunks_in(objects, conversation_id, bases)
    conversation = read_conversation(objects, conversation_id, folder, contents.index.get(conversation_id))
    for version in conversation.versions.values():
        _check_version(checker, version)
        require(contents.format >= PARTS_FORMAT or not version.has_parts, folder, "its format has no parts")
        for name in version.files:
            if (chunk := version.stored_chunk(name)) not in known:
                place = f"conversation {conversation_id[:12]}, chunk {name}"
                with checker.recording_faults(place, chunk.blob, conversation_id):
                    _check_chunk(checker, chunk, has_parts=f"{name}/" in objects.tree(version.tree))


def _chunks_in(objects: Objects, conversation_id: str, bases: list[ObjectId | None]) -> set[StoredChunk]:
    """Returns the chunks that the parent snapshots have of this conversation."""
    chunks: set[StoredChunk] = set()
    with suppress(StoreDamaged):  # What is wrong with a parent is found when that is checked.
        for base in filter(None, bases):
            for version in read_conversation(objects, conversation_id, base, None).versions.values():
                chunks.update(map(version.stored_chunk, version.files))
    return chunks


def _check_version(checker: ObjectChecker, version: Version) -> None:
    """Checks that a version's folder and its index hold exactly the files that its manifest lists."""
    objects = checker.objects
    folder = version.tree
    tree = checker.tree(folder, rf"{_CHUNK}(?:\.spans|/)?|manifest\.json")
    manifest = checker.node(objects.entry(folder, layout.MANIFEST_FILE), Manifest, version.id)
    spans = {name + layout.SPANS_SUFFIX for name, ref in version.files.items() if ref.spans}
    chunks = (f"{name}/" if f"{name}/" in tree else name for name in version.files)
    listed = {*chunks, *spans, layout.MANIFEST_FILE}
    require(tree.keys() == listed, folder, "its chunks are not those listed")
    require(manifest.encoding in ENCODINGS, folder, "its encoding is unknown")
    indexed = {f"{name}.json" for name in version.files} | {layout.OUTLINE_FILE}
    require(objects.tree(version.index).keys() == indexed, folder, "its index is not complete")


def _check_chunk(checker: ObjectChecker, chunk: StoredChunk, *, has_parts: bool) -> None:
    """Checks a chunk against its manifest, and that its records lie in order within it."""
    ref = chunk.ref
    found = checker.content(chunk.blob, has_parts=has_parts)
    require(found == (ref.id, ref.size), chunk.blob, "it does not match its manifest")
    if chunk.spans:
        spans = checker.node(chunk.spans, list[Span], ref.spans)
        edges = [0, *(edge for span in spans for edge in (span.start, span.end)), ref.size]
        require(edges == sorted(edges), chunk.spans, "its records overlap or overrun their chunk")


def check_index(
    checker: ObjectChecker, conversation_id: str, folder: ObjectId, bases: list[ObjectId | None]
) -> None:
    """Checks that each new file of a conversation's index has a valid name and can be decoded."""
    known: set[tuple[str, ObjectId]] = set()
    for base in bases:
        for version in checker.tree_or_empty(base).values():
            known.update(checker.tree_or_empty(version).items())
    place = f"the index of conversation {conversation_id[:12]}"
    for version in checker.tree(folder, _VERSION).values():
        for name, blob in checker.tree(version, rf"(?:{_CHUNK}|outline)\.json").items():
            if (name, blob) not in known:
                with checker.recording_faults(place, blob, conversation_id):
                    checker.node(blob, Outline if name == layout.OUTLINE_FILE else ChunkIndex)
