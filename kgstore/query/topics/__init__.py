"""The topics of unlabelled texts, and what to call them."""
