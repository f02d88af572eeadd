"""What a reading of one agent's log comes to: its edits, its token usage and its undone turns."""

from lattice.sources.edits import successful_edits
from lattice.sources.registry import adapter


def details(reading):
    return [adapter(reading.log.agent).read_details(record) for record in reading.records]


def written(reading):
    edits = successful_edits(details(reading), reading.log.cwd)
    return [(edit.path, list(edit.lines)) for _, edit in edits]


def tokens(reading):
    usages = filter(None, (record.usage for record in details(reading)))
    return [(usage.input, usage.output, usage.cache_read, usage.cache_write) for usage in usages]


def voices(reading):
    return [(event.role, event.text) for event in reading.events]
