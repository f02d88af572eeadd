"""One module per log format, each ending in its `ADAPTER`. Adapters do no I/O."""
