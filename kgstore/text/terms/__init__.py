"""Term extraction: the phrases that a collection of texts uses as terms. Builds and `keyphrases` share it."""
