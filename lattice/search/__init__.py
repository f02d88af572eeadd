"""Answers a question with a small bundle of evidence: channels, fusion, corrections, excerpts."""
