"""The user's documents under their own ids, and what each mentions."""
