"""Words, tokens and passages, and text for people."""
