"""Documents, tokens, tags and words."""
