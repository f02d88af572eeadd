"""Everything in `cache/`: a catalog and a text index that follow the store, and that anyone may delete.

manager      runs a query on a current cache; catches up, or rebuilds, when it must
backlog      lets a small `add` leave its indexing to the next reader
folder       where builds lie on disk
failures     tells damage from a full disk, and both from a bug
build        one build (`Cache`): a catalog and a text index
catalog      the SQLite database, and the list of its tables
tables/      one module for each table; `tables/table.py` says how to add one
occurrences  a search's queries across those tables
scope        confines every query to one project
selection    finds the conversations that pass the filters of `ls`
lazy         fills the tables that an import leaves for the first query that needs them
advance      moves a build to a later state, in one transaction
feed         keeps such a transaction open while a large import runs
update       walks the difference between two snapshots, and tells the tables and the index
extract      what workers compute from a chunk, given as `parsed.ParsedChunk`
indexing     turns texts into passages, and adds each distinct text to the index once
textindex    the inverted index, over the words and stems of `terms`
"""
