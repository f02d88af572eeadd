"""Finds agents' logs and reads them: bytes in, conversations and their events out.

- `agents/` has one module for each agent, behind the interface in `agent.py`. `registry.py` lists them.
- `containers/` reads the kinds of file that agents share: JSONL, JSON, SQLite, folders and archives.
- `events/` builds events from the shapes of message that agents share.
- `discovery.py` finds the files, and `reader.py` is the way in for reading one.
"""
