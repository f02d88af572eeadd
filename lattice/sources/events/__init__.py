"""Builds events from the shapes of message that many agents share."""
