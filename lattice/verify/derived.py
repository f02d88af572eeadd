"""Checks the head's `index/` and `summary/` by deriving them again, without writing anything."""

from collections.abc import Iterator
from contextlib import closing

from lattice.commit.index import index_version
from lattice.commit.summary import update_summary
from lattice.sources.registry import AGENTS
from lattice.store.contents import Contents, StoredConversation
from lattice.store.overlay import OverlayStore
from lattice.store.summaries import deriver_of
from lattice.store.versions import Version
from lattice.system.progress import Progress
from lattice.verify.problems import Problem
from objects_format.derived import DERIVER

REINDEX = "Run `lattice reindex`."


class DerivedCheck:
    """Derives the index and the summary again, and lists the differences in `problems`.

    `stale` counts the parts that older code derived. What newer code derived cannot be judged here.
    """

    def __init__(self, head: Contents, progress: Progress) -> None:
        self.stale = 0
        with closing(OverlayStore(head.objects.folder)) as objects:
            contents = Contents(objects, head.root)
            self.problems = [*self._indexes(objects, contents, progress), *self._summary(objects, contents)]

    def _indexes(self, objects: OverlayStore, contents: Contents, progress: Progress) -> Iterator[Problem]:
        total = sum(1 for _ in contents.conversations.items())
        for done, conversation in enumerate(contents.all_conversations(), 1):
            progress("Checking the index", done, total)
            if conversation.node.agent not in AGENTS:
                continue  # Only a release that knows the agent can judge its index.
            for version in conversation.versions.values():
                objects.written = {}  # Hold one version's index in memory at a time.
                if version.outline.deriver < DERIVER:
                    self.stale += 1
                elif version.outline.deriver == DERIVER:
                    yield from _index_problems(conversation, version)

    def _summary(self, objects: OverlayStore, contents: Contents) -> Iterator[Problem]:
        objects.written = {}
        deriver = deriver_of(objects, contents.summary) if contents.summary else DERIVER
        if deriver < DERIVER:
            self.stale += 1
        empty = Contents(objects, None).index
        if deriver == DERIVER and update_summary(objects, None, empty, contents.index) != contents.summary:
            detail = "the summary tree does not follow from the index"
            yield Problem("derived", (contents.summary or b"summary").decode(), REINDEX, detail)


def _index_problems(conversation: StoredConversation, version: Version) -> Iterator[Problem]:
    if index_version(conversation.node.agent, version).index != version.index:
        detail = f"the index of conversation {conversation.id[:12]} does not follow from its records"
        yield Problem("derived", (version.index or b"").decode(), REINDEX, detail, conversation.id)
