"""One module for each agent or export format.

An export format is one file, which defines `ADAPTER`. An agent that keeps logs on this machine is a package:
`__init__.py` defines `AGENT`, which says where the logs are, and `records.py` defines `ADAPTER`, which parses
them. Every `add` imports all the `__init__.py` files, so they import readers only inside functions.
"""
