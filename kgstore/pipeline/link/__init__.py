"""Finding each mention of a term, and the entity that it means."""
