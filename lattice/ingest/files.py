from lattice.ingest.add import import_file
from lattice.ingest.context import ImportContext
from lattice.ingest.job import FileResult, SourceFile


class FileImporter(ImportContext):
    def import_file(self, file: SourceFile) -> FileResult:
        return import_file(self, file)
