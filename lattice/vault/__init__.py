"""Tool results: archived whole, shown as receipts when they are large or old. See docs/vault.md."""
