"""The table of the git branches that conversations worked on."""

from itertools import groupby

from msgspec import Struct

from lattice.cache.parsed import ParsedChunk
from lattice.cache.tables.table import AddedChunk, ChunkTable


class GitBranch(Struct, array_like=True, gc=False):
    name: str


class GitBranches(ChunkTable[GitBranch]):
    """A row for each change of branch, in reading order."""

    name = "git_branches"
    schema = """
        CREATE TABLE git_branches (
            chunk INTEGER REFERENCES chunks ON DELETE CASCADE, slot INTEGER, name TEXT
        );
        CREATE INDEX git_branches_by_chunk ON git_branches (chunk);
        CREATE INDEX git_branches_by_slot ON git_branches (slot);
    """
    in_project = None
    extracted_type = GitBranch
    is_lazy = True

    @staticmethod
    def extract(chunk: ParsedChunk) -> list[GitBranch]:
        names = (details.git_branch for details in chunk.details)
        # Claude Code says HEAD when it is on no branch.
        return [GitBranch(name) for name, _ in groupby(name for name in names if name and name != "HEAD")]

    def add_chunk(self, chunk: AddedChunk, extracted: list[GitBranch]) -> None:
        is_unchanged = bool(extracted) and extracted[0].name == self.last_of(chunk.slot)
        self.insert(extracted[1:] if is_unchanged else extracted, chunk=chunk.id, slot=chunk.slot)

    def last_of(self, slot: int) -> str | None:
        """Returns the branch that a version ended on."""
        query = "SELECT name FROM git_branches WHERE slot = ? ORDER BY rowid DESC"
        name: str | None = self.value(query, (slot,))
        return name

    def conversations_on(self, branch: str) -> list[str]:
        """Returns the conversations that were on a branch at any time."""
        query = "SELECT conversation FROM git_branches JOIN versions USING (slot) WHERE name = ?"
        return self.column(query, (branch,))
