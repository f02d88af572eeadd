"""What the operating system provides: files, locks, the clock and processes."""
