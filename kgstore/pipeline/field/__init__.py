"""Learning the field of the user's documents: its terms, what kind of thing each is, and what each means there."""
