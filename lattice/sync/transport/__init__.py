"""Carrying packs to and from a remote: a folder, SSH or HTTPS."""
