"""Extracting IsA evidence from texts and records."""
