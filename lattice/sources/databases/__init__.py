"""Reads conversations out of agents' SQLite databases. The other tables hold logins, and are never read."""
