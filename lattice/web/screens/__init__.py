"""A function for each route. It reads the address, calls `Store`, and hands the answer to a template."""
