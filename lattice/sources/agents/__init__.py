"""One module for each agent or export format. Each defines `AGENT`.

An agent that keeps logs on this machine is a package. Its `__init__.py` says where the logs are, and is
imported by every `add`, so it imports its parser (`records.py`) and its readers only inside functions.
"""
