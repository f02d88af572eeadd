"""Answers a question with a small bundle of evidence. `pipeline` shows the stages from top to bottom."""
