"""What the stages that read, redact, chunk and index need of the store, and the log that they work on."""

from msgspec import Struct

from lattice.commit.erasure.erasures import Erasures
from lattice.commit.transaction import Transaction
from lattice.git.objects import Objects
from lattice.git.pack_writer import PackWriter
from lattice.ingest.admission import Admission
from lattice.ingest.job import AddOptions, ImportScope, Job, SourceFile
from lattice.redaction import Redactor
from lattice.sources.model import Log
from lattice.store.contents import Contents, StoredConversation
from lattice.store.versions import Version
from lattice.system import clock
from objects_format.content import RULES_VERSION, SourceLocation
from objects_format.grow_only_sets import ERASURE_KINDS, ExpiredVersion


class AdmittedLog(Struct, frozen=True, kw_only=True):
    """A log that may enter the store. `stored` is its conversation as the store holds it so far.

    `former` and `successor` are those of `Conversation`.
    """

    log: Log
    file: SourceFile
    location: SourceLocation
    conversation: str
    parent: str | None
    former: str | None = None
    successor: str | None = None
    stored: StoredConversation | None


class ImportContext:
    """A job with the store opened. Each process that takes part in an import makes its own."""

    def __init__(self, job: Job, objects: Objects, pack: PackWriter) -> None:
        objects.mends = job.force
        self.job = job
        self.objects = objects
        self.pack = pack
        self.base = Contents(objects, job.base)
        self.redactor = Redactor(job.redact, job.removals.secrets)
        self.rules_version = RULES_VERSION if job.redact else 0
        self.erasures = Erasures(job.removals)
        self.admission = Admission(job)

    def has_expired(self, admitted: AdmittedLog, version: Version) -> bool:
        """Returns whether `gc` removed this version, so that storing it would bring it back."""
        if admitted.stored and version.id in admitted.stored.versions:
            return False
        return ExpiredVersion(admitted.conversation, version.id) in self.job.removals.expired_versions


def job_for(change: Transaction, options: AddOptions, scope: ImportScope, embedder: str | None) -> Job:
    """Returns the job of importing into the draft of `change`."""
    return Job(
        objects=change.draft.objects.folder,
        base=change.draft.base.root,
        removals=change.repository.removals(*ERASURE_KINDS, "expired_versions"),
        host=clock.hostname(),
        adapter=options.adapter,
        redact=options.redact,
        force=options.force,
        recheck=options.recheck,
        allowed=options.allowed,
        scope=scope,
        embedder=embedder,
    )
