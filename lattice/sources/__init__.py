"""Finds agents' logs and reads them: bytes in, conversations and their events out.

- `agents/` has one module for each agent, behind the interface in `agent.py`. `registry.py` lists them.
- `containers/` opens the kinds of file that agents share: text, JSON, SQLite and folders.
- `reading/` asks the agents whose conversations a container holds, and cuts it into logs.
- `events/` builds events from the shapes of message that agents share.
- `edits/` reads what a tool call wrote to a file, for `blame`.
- `discovery.py` finds the files, and `reader.py` is the way in for reading one.
"""
