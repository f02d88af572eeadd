"""Looks at a store without changing it: verify, status, inspect and doctor."""
