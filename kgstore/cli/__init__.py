"""The Typer commands: their flags, the rows that they read, and what they print."""
