"""The state of a store: `status`, `inspect` and `doctor` report it, and `repair` mends it."""
