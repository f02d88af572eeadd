"""Git's own formats: objects, packs, refs, and the checkout that holds the user's code."""
