"""Weighing IsA evidence into edges, and clustering each term's concepts into senses."""
