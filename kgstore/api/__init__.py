"""The public face: `open`, `build`, the `Store` class, the starter store, and SQL."""
