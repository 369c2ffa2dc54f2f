"""Opening, decoding, downloading and writing files and tables. It knows nothing of what they are about."""
