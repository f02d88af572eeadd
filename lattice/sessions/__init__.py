"""Reading conversations: ls, show and export."""
