"""Everything in `cache/`: a catalog and a text index that follow the store, and that anyone may delete."""
