"""The tables of archived tool output: each distinct output (an artifact), and each time it was seen."""

from msgspec import Struct

from lattice.cache.parsed import name_key
from lattice.cache.tables.table import Table
from objects_format.content import Observation

WITH_ARTIFACTS = "artifacts a JOIN observations o ON o.artifact = a.id"


class ArtifactRow(Struct, frozen=True):
    """`key` identifies the artifact's text in the index, and `size` is in bytes."""

    id: str
    key: int
    size: int


class ObservationRow(Struct, frozen=True):
    """`receipt` is the key of `id`, and `call` a `call_key`. A `pending` one is not in a snapshot yet."""

    id: str
    artifact: str
    time: int
    agent: str | None
    tool: str | None
    pending: bool
    session: str | None
    receipt: int
    call: int | None
    cwd: str | None


class ArtifactTotals(Struct, frozen=True):
    """`size` is the bytes of all artifacts together."""

    artifacts: int
    size: int
    observations: int


def call_key(session: str | None, call: str | None) -> int | None:
    """Returns what joins an observation to its result in a log. A call's id is unique only in its session."""
    return name_key(f"{session} {call}") if session and call else None


class Artifacts(Table):
    name = "artifacts"
    schema = """
        CREATE TABLE artifacts (id TEXT PRIMARY KEY, key INTEGER, size INTEGER) WITHOUT ROWID;
        CREATE INDEX artifacts_by_key ON artifacts (key);
    """
    in_project = "EXISTS (SELECT 1 FROM temp.observations WHERE artifact = whole.id)"

    def has(self, artifact: str) -> bool:
        return self.value("SELECT 1 FROM artifacts WHERE id = ?", (artifact,)) is not None

    def has_text(self, key: int) -> bool:
        return self.value("SELECT 1 FROM artifacts WHERE key = ?", (key,)) is not None

    def remove_if_unobserved(self, artifact: str) -> list[int]:
        """Removes an artifact unless an observation names it, and returns the key of any text removed."""
        if self.value("SELECT 1 FROM observations WHERE artifact = ?", (artifact,)):
            return []
        keys = self.column("SELECT key FROM artifacts WHERE id = ?", (artifact,))
        self.db.execute("DELETE FROM artifacts WHERE id = ?", (artifact,))
        return keys

    def totals(self) -> ArtifactTotals:
        (totals,) = self.select(
            ArtifactTotals,
            "FROM artifacts",
            artifacts="count(*)",
            size="ifnull(sum(size), 0)",
            observations="(SELECT count(*) FROM observations)",
        )
        return totals


class Observations(Table):
    name = "observations"
    schema = """
        CREATE TABLE observations (
            id TEXT PRIMARY KEY, artifact TEXT, time INTEGER, agent TEXT, tool TEXT, pending INTEGER,
            session TEXT, receipt INTEGER, call INTEGER, cwd TEXT
        ) WITHOUT ROWID;
        CREATE INDEX observations_by_cwd ON observations (cwd);
        CREATE INDEX observations_by_session ON observations (session);
        CREATE INDEX observations_by_artifact ON observations (artifact);
        CREATE INDEX observations_pending ON observations (pending) WHERE pending;
    """
    # An observation goes with the log that has its receipt, or else with its session. Until that
    # session's log is added, it goes with the folder where the tool ran.
    in_project = """
        EXISTS (SELECT 1 FROM temp.results WHERE name = whole.receipt)
        OR session IN (SELECT session FROM temp.versions)
        OR cwd IN project_folders
        AND NOT EXISTS (SELECT 1 FROM main.versions WHERE session = whole.session AND cwd IS NOT NULL)
    """

    def add(self, observation: Observation, *, is_pending: bool) -> None:
        row = ObservationRow(
            id=observation.id,
            artifact=observation.artifact,
            time=observation.time,
            agent=observation.agent,
            tool=observation.tool,
            pending=is_pending,
            session=observation.session,
            receipt=name_key(observation.id),
            call=call_key(observation.session, observation.call),
            cwd=observation.cwd,
        )
        self.insert([row])

    def remove(self, observation: str) -> ObservationRow | None:
        """Removes an observation and returns its row, or None if it was not in the table."""
        rows = self.select(ObservationRow, "FROM observations WHERE id = ?", (observation,))
        self.db.execute("DELETE FROM observations WHERE id = ?", (observation,))
        return rows[0] if rows else None

    def has_session(self, session: str | None) -> bool:
        return self.value("SELECT 1 FROM observations WHERE session = ?", (session,)) is not None

    def pending(self) -> set[str]:
        return set(self.column("SELECT id FROM observations WHERE pending"))

    def folders(self) -> list[str]:
        """Returns each folder in which a tool ran."""
        return self.column("SELECT DISTINCT cwd FROM observations WHERE cwd IS NOT NULL")

    def of_text(self, key: int) -> list[str]:
        """Returns the ids of the observations of a text, newest first."""
        query = f"SELECT o.id FROM {WITH_ARTIFACTS} WHERE a.key = ? ORDER BY o.time DESC, o.id"
        return self.column(query, (key,))
