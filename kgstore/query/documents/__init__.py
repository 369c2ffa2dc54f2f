"""Questions about documents: their terms, their mentions, and search."""
