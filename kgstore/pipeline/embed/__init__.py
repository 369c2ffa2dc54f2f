"""Training the embeddings of words and entities."""
